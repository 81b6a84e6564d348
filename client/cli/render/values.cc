#include "client/cli/render/values.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "client/cli/render/chart.h"
#include "fmt/core.h"

namespace warpkin::cli {

std::span<const double> ChannelAs(const Values& values, const std::vector<std::string>& names,
                                  int index) {
  const std::vector<std::string>& own = values.channel_names;
  if (names.empty() || own.size() != names.size()) return values.channel(index);
  auto found = std::ranges::find(own, names[index]);
  if (found == own.end()) {
    found = std::ranges::find_if(
        own, [&](const std::string& name) { return absl::EqualsIgnoreCase(name, names[index]); });
  }
  return values.channel(found == own.end() ? index : static_cast<int>(found - own.begin()));
}

std::string ChannelTitle(const Values& values, int index) {
  if (index < std::ssize(values.channel_names)) return values.channel_names[index];
  return values.channels == 1 ? "" : fmt::format("Channel {} of {}", index + 1, values.channels);
}

std::string Shape(const Values& values, const std::vector<std::string>& names) {
  constexpr int kWidth = 32;
  constexpr int kMaxChannels = 3;
  const int shown = std::min(values.channels, kMaxChannels);
  std::string line;
  for (int channel = 0; channel < shown; ++channel) {
    line +=
        (channel == 0 ? "" : " ") + Sparkline(ChannelAs(values, names, channel), kWidth / shown);
  }
  return shown < values.channels ? line + " …" : line;
}

void WriteValues(Json& json, const Values& values) {
  if (values.channels == 1) {
    json.Field("values", values.data);
    return;
  }
  json.Array("values");
  for (int channel = 0; channel < values.channels; ++channel) json.Value(values.channel(channel));
  json.EndArray();
}

}  // namespace warpkin::cli
