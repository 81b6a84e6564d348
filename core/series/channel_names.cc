#include "core/series/channel_names.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "core/series/validate.h"

namespace warpkin::core {
namespace {

constexpr int kNoChannel = -1;

// For each wanted name, the channel that has it, or kNoChannel.
std::vector<int> MatchNames(const ChannelNames& given, const ChannelNames& wanted) {
  std::vector<int> sources(wanted.size(), kNoChannel);
  std::vector<bool> taken(given.size());
  for (const bool exact : {true, false}) {
    const auto key = [&](const std::string& name) {
      return exact ? name : absl::AsciiStrToLower(name);
    };
    absl::flat_hash_map<std::string, int> free_channels;
    for (int channel = 0; channel < std::ssize(given); ++channel) {
      if (taken[channel]) continue;
      const auto [entry, is_only] = free_channels.emplace(key(given[channel]), channel);
      if (!is_only) entry->second = kNoChannel;
    }
    for (size_t i = 0; i < wanted.size(); ++i) {
      if (sources[i] != kNoChannel) continue;
      const auto found = free_channels.extract(key(wanted[i]));
      if (!found || found.mapped() == kNoChannel) continue;
      sources[i] = found.mapped();
      taken[found.mapped()] = true;
    }
  }
  return sources;
}

// What is wrong with the names, or nothing.
std::string NamesFault(const ChannelNames& names, int channels) {
  if (std::ssize(names) != channels) {
    return absl::StrCat("has ", channels, channels == 1 ? " channel" : " channels", ", but ",
                        names.size(), names.size() == 1 ? " name: " : " names: ", ListNames(names));
  }
  absl::flat_hash_set<std::string_view> seen;
  size_t bytes = 0;
  for (const std::string& name : names) {
    if (name.empty() || name.size() > kMaxIdBytes) {
      return absl::StrCat("has a name of ", name.size(), " bytes for channel ", seen.size(),
                          "; it needs 1 to ", kMaxIdBytes);
    }
    if (!seen.insert(name).second) return "has two channels named " + Quoted(name);
    bytes += name.size();
  }
  if (bytes <= kMaxChannelNamesBytes) return "";
  return absl::StrCat("has channel names of ", bytes, " bytes in all; the limit is ",
                      kMaxChannelNamesBytes);
}

}  // namespace

absl::Status ValidateChannelNames(const ChannelNames& names, int channels,
                                  std::string_view subject) {
  const std::string fault = names.empty() ? "" : NamesFault(names, channels);
  if (fault.empty()) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(std::string(subject), " ", fault));
}

bool SameChannels(const ChannelNames& a, const ChannelNames& b) {
  if (a == b) return true;
  const std::vector<int> sources = MatchNames(a, b);
  return a.size() == b.size() && sources.front() == 0 && std::ranges::is_sorted(sources);
}

absl::StatusOr<ArrangedValues> ArrangeChannels(ValuesView values, const ChannelNames& given,
                                               const ChannelNames& wanted,
                                               std::string_view subject) {
  const bool in_order = given == wanted && std::ssize(given) == values.channels;
  const bool nameless =
      given.empty() || (values.channels == 1 && given.size() == 1 && wanted.empty());
  if (in_order || nameless) return ArrangedValues{.view = values};
  WK_RETURN_IF_ERROR(ValidateChannelNames(given, values.channels, subject));
  if (wanted.empty()) return ArrangedValues{.view = values};

  const std::vector<int> sources = MatchNames(given, wanted);
  const auto missing = std::ranges::find(sources, kNoChannel);
  if (missing != sources.end() || given.size() != wanted.size()) {
    const std::string lack =
        missing == sources.end() ? "" : " and no " + Quoted(wanted[missing - sources.begin()]);
    return absl::InvalidArgumentError(
        absl::StrCat(std::string(subject), " has the channels (", ListNames(given), ")", lack,
                     ", but the collection has (", ListNames(wanted),
                     "); give the channels these names, or no names to match them by position"));
  }
  // Values that do not divide into their channels are left for the caller to refuse.
  if (std::ranges::is_sorted(sources) || values.data.size() % values.channels != 0) {
    return ArrangedValues{.view = values};
  }
  auto copy = std::make_shared<Values>(Values{.channels = values.channels});
  copy->data.reserve(values.data.size());
  for (const int source : sources) {
    const std::span<const double> channel = values.channel(source);
    copy->data.insert(copy->data.end(), channel.begin(), channel.end());
  }
  return ArrangedValues{.view = copy->view(), .copy = copy};
}

std::string ListNames(const ChannelNames& names) {
  constexpr size_t kEnoughBytes = 300;
  std::string list;
  size_t shown = 0;
  for (; shown < names.size() && list.size() < kEnoughBytes; ++shown) {
    absl::StrAppend(&list, shown == 0 ? "" : ", ", Quoted(names[shown]));
  }
  if (shown < names.size()) absl::StrAppend(&list, " and ", names.size() - shown, " more");
  return list;
}

}  // namespace warpkin::core
