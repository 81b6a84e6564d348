#include "client/cli/render/values.h"

#include <algorithm>

#include "client/cli/render/chart.h"

namespace warpkin::cli {

std::string Shape(const Values& values) {
  constexpr int kWidth = 32;
  constexpr int kMaxChannels = 3;
  const int shown = std::min(values.channels, kMaxChannels);
  std::string line;
  for (int channel = 0; channel < shown; ++channel) {
    line += (channel == 0 ? "" : " ") + Sparkline(values.channel(channel), kWidth / shown);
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
