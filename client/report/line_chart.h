#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "client/report/axis.h"
#include "client/report/figure.h"

namespace warpkin::report {

// Okabe and Ito's colours, which colour-blind readers can tell apart.
inline constexpr std::array<std::string_view, 7> kPalette = {
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7f7f7f"};
inline constexpr std::string_view kInk = "#111111";
inline constexpr std::string_view kGray = "#999999";

inline std::string_view Color(size_t index) { return kPalette[index % kPalette.size()]; }

struct Point {
  double x = 0;
  double y = 0;
};

enum class Stroke : uint8_t { kLine, kThin, kBold, kDashed, kDots, kArea, kSpecks };

struct Curve {
  std::string name;           // For the legend; a curve without one is not in it.
  std::vector<Point> points;  // A NaN breaks the line. An area's points are its outline.
  std::string_view color = kInk;
  Stroke stroke = Stroke::kLine;
};

// Curves on a pair of axes. Later curves lie on top.
struct LineChart {
  std::string title;
  Axis x;
  Axis y;
  std::vector<Curve> curves;
  int width = 500;
  int height = 250;  // Of the area inside the axes.
  // The y axis has at least this text's room for its ticks, which aligns charts above each other.
  std::string_view widest_tick = "100%";
};

Figure Draw(const LineChart& chart);

}  // namespace warpkin::report
