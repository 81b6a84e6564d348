#include "client/report/heatmap.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "absl/strings/escaping.h"
#include "fmt/core.h"

namespace warpkin::report {
namespace {

constexpr int kSide = 380;
constexpr int kLeft = 70;
constexpr int kTop = 32;
constexpr int kShades = 256;
constexpr size_t kMostRuledClasses = 20;
// The share of cells at either end that may saturate, so that a few cannot wash out the rest.
constexpr size_t kCellsPerSaturated = 100;

void AppendWords(std::string& bytes, std::initializer_list<size_t> words) {
  for (const size_t word : words) {
    for (int shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(word >> shift);
  }
}

// From navy through teal to cream, as 0xRRGGBB.
size_t Shade(int level) {
  constexpr std::array<std::array<double, 3>, 3> kStops = {
      {{12, 28, 84}, {56, 160, 176}, {255, 252, 225}}};
  const double place = 2.0 * level / kShades;
  const auto stop = static_cast<size_t>(place);
  size_t color = 0;
  for (size_t part = 0; part < 3; ++part) {
    const double mixed = std::lerp(kStops[stop][part], kStops[stop + 1][part], std::fmod(place, 1));
    color = color << 8 | static_cast<size_t>(mixed);
  }
  return color;
}

// Rows of shades as an image stretched over a box. BMP is the format that needs no compressor.
std::string ImageElement(const std::vector<std::string>& rows, int y, int height) {
  const size_t stride = (rows.front().size() + 3) / 4 * 4;
  constexpr size_t kPixelsStart = 54 + 4 * kShades;
  std::string file = "BM";
  AppendWords(file, {kPixelsStart + stride * rows.size(), 0, kPixelsStart});
  constexpr size_t kOnePlaneOfBytes = 1 | 8 << 16;
  AppendWords(file,
              {40, rows.front().size(), rows.size(), kOnePlaneOfBytes, 0, 0, 0, 0, kShades, 0});
  for (int level = 0; level < kShades; ++level) AppendWords(file, {Shade(level)});
  for (size_t row = rows.size(); row-- > 0;) {
    file.append(rows[row]).append(stride - rows[row].size(), '\0');
  }
  return fmt::format(R"(<image x="{}" y="{}" width="{}" height="{}" preserveAspectRatio="none" )"
                     R"(style="image-rendering:pixelated" href="data:image/bmp;base64,{}"/>)",
                     kLeft, y, kSide, height, absl::Base64Escape(file));
}

// Each class's name where there is room for it, and lines between classes.
std::string ClassMarks(const std::vector<std::string>& labels) {
  const double cell = static_cast<double>(kSide) / static_cast<double>(labels.size());
  std::string names;
  std::string rules;
  size_t classes = 0;
  for (size_t first = 0, end = 0; first < labels.size(); first = end, ++classes) {
    while (end < labels.size() && labels[end] == labels[first]) ++end;
    const double from = cell * static_cast<double>(first);
    const double size = cell * static_cast<double>(end - first);
    if (size >= 11) {
      names += TextElement(kLeft - 6, kTop + from + size / 2 + 4, labels[first], kLeft - 8,
                           R"(text-anchor="end")");
    }
    if (first == 0) continue;
    rules += fmt::format("M{0} {1:.1f}h{4}M{2:.1f} {3}v{4}", kLeft, kTop + from, kLeft + from, kTop,
                         kSide);
  }
  if (classes > kMostRuledClasses) return names;
  return names + fmt::format(R"(<path d="{}" stroke="#d55e00" stroke-width="0.8"/>)", rules);
}

}  // namespace

Figure DrawHeatmap(std::string_view title, const std::vector<std::vector<double>>& rows,
                   const std::vector<std::string>& labels) {
  std::vector<double> sorted;
  for (const std::vector<double>& row : rows) sorted.insert(sorted.end(), row.begin(), row.end());
  std::ranges::sort(sorted);
  const size_t saturated = sorted.size() / kCellsPerSaturated;
  const double low = sorted[saturated];
  const double high = sorted[sorted.size() - 1 - saturated];
  std::vector<std::string> shades;
  for (const std::vector<double>& row : rows) {
    std::string& line = shades.emplace_back();
    for (const double distance : row) {
      const double share = high > low ? (distance - low) / (high - low) : distance < high ? 0 : 1;
      line += static_cast<char>(std::lround(std::clamp(share, 0.0, 1.0) * (kShades - 1)));
    }
  }
  std::string ramp;
  for (int level = 0; level < kShades; ++level) ramp += static_cast<char>(level);

  const std::string near = fmt::format("{:.3g}{}", low, sorted.front() < low ? " or less" : "");
  const std::string far = fmt::format("{:.3g}{}", high, sorted.back() > high ? " or more" : "");
  constexpr int kRampTop = kTop + kSide + 8;
  Figure figure{.width = 500, .height = kRampTop + 36};
  figure.elements = TextElement(kLeft, kTop - 10, title, kSide, R"(font-weight="bold")") +
                    ImageElement(shades, kTop, kSide) + ClassMarks(labels) +
                    ImageElement({ramp}, kRampTop, 8) +
                    TextElement(kLeft, kRampTop + 23, near, kSide) +
                    TextElement(kLeft + kSide, kRampTop + 23, far, kSide, R"(text-anchor="end")");
  return figure;
}

}  // namespace warpkin::report
