#include "client/cli/render/chart.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <limits>
#include <vector>

#include "client/base/values.h"

namespace warpkin::cli {
namespace {

// NaN if there is no finite value.
double MeanOfFinite(std::span<const double> values) {
  double sum = 0;
  double count = 0;
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    sum += value;
    ++count;
  }
  return count > 0 ? sum / count : std::numeric_limits<double>::quiet_NaN();
}

}  // namespace

std::string Sparkline(std::span<const double> values, int width) {
  constexpr std::array kLevels = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  std::vector<double> means(std::min(values.size(), static_cast<size_t>(width)));
  double low = std::numeric_limits<double>::infinity();
  double high = -low;
  for (size_t i = 0; i < means.size(); ++i) {
    const size_t begin = i * values.size() / means.size();
    const size_t end = (i + 1) * values.size() / means.size();
    means[i] = MeanOfFinite(values.subspan(begin, end - begin));
    low = std::fmin(low, means[i]);
    high = std::fmax(high, means[i]);
  }
  // Means of equal values differ by rounding, which is no shape.
  const bool flat = high - low <= 1e-13 * std::abs(high);
  std::string line;
  for (const double mean : means) {
    const double level = flat ? 3 : std::round((mean - low) / (high - low) * 7);
    line += std::isnan(mean) ? " " : kLevels[static_cast<size_t>(level)];
  }
  return line;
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

std::string Bar(double share, int width) {
  constexpr std::array kEighths = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  if (!(share > 0)) return "";
  const auto eighths = static_cast<size_t>(std::max(1.0, std::min(share, 1.0) * width * 8));
  std::string bar;
  for (size_t i = 0; i < eighths / 8; ++i) bar += "█";
  return bar + kEighths[eighths % 8];
}

}  // namespace warpkin::cli
