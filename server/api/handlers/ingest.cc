#include "server/api/handlers/ingest.h"

#include <array>

#include "absl/strings/str_cat.h"
#include "core/series/validate.h"
#include "server/api/decode.h"

namespace warpkin::server::handlers {
namespace {

std::string Describe(const core::Comparison& comparison) {
  v1::Comparison wire;
  Encode(comparison, wire);
  std::string text = absl::StrCat("measure ", wire.measure());
  if (!wire.window().empty()) absl::StrAppend(&text, ", window ", wire.window());
  if (wire.has_epsilon()) absl::StrAppend(&text, ", epsilon ", wire.epsilon());
  if (wire.has_gap()) absl::StrAppend(&text, ", gap ", wire.gap());
  return text;
}

// The first setting in which `settings` differs from `other`, or "".
std::string Difference(const core::Settings& settings, const core::Settings& other) {
  constexpr std::array kNormalizeNames = {"z", "center", "none"};
  if (settings.normalize != other.normalize) {
    return absl::StrCat("normalize ", kNormalizeNames[static_cast<size_t>(settings.normalize)]);
  }
  if (settings.lengths != other.lengths) {
    return settings.lengths == core::Lengths::kNative ? "lengths native" : "lengths resample";
  }
  if (settings.length != other.length) return absl::StrCat("length ", settings.length);
  if (settings.channels != other.channels) return absl::StrCat("channels ", settings.channels);
  if (!core::SameChannels(settings.channel_names, other.channel_names)) {
    return absl::StrCat("the channels (", core::ListNames(settings.channel_names), ")");
  }
  return core::Equivalent(settings.comparison, other.comparison) ? ""
                                                                 : Describe(settings.comparison);
}

}  // namespace

absl::StatusOr<Version> BaseOfWrite(const std::string& name, const v1::WriteOptions& options,
                                    StoredKind kind, const Version* current) {
  WK_RETURN_IF_ERROR(ValidateName(name));
  if (current == nullptr) {
    if (!options.create()) return NoSuchCollection(name);
    WK_ASSIGN_OR_RETURN(const core::Settings settings, DecodeSettings(options.settings(), kind));
    return Version::Empty(kind, settings);
  }
  WK_RETURN_IF_ERROR(RequireKind(name, *current, kind));
  WK_ASSIGN_OR_RETURN(const core::Settings asked,
                      DecodeSettings(options.settings(), kind, current->settings()));
  WK_ASSIGN_OR_RETURN(Version base, current->WithChannelNames(asked.channel_names));
  const core::Settings& has = base.settings();
  if (Difference(has, asked).empty()) return base;
  return absl::FailedPreconditionError(
      absl::StrCat("the collection ", core::Quoted(name), " has ", Difference(has, asked),
                   ", and the write asks for ", Difference(asked, has),
                   "; leave the setting out or use another collection"));
}

absl::Status NeverCommitted() {
  return absl::InvalidArgumentError(
      "nothing was written: the stream ended before a message with `commit` set");
}

}  // namespace warpkin::server::handlers
