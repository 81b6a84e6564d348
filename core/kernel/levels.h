#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace warpkin::core {

// A value rounded to a grid. Fifteen bits, so that two squared differences fit a 32-bit lane.
using Level = uint16_t;
inline constexpr Level kTopLevel = 32767;

// The lowest and highest of some values.
struct Extent {
  double low = 0;
  double high = 0;

  Extent Union(Extent other) const {
    return {std::min(low, other.low), std::max(high, other.high)};
  }
};

// Level l stands for the value origin + l × step.
struct Grid {
  double origin = 0;
  double step = 1;
};

// A grid for each channel. They share the step, so that the channels' costs add up.
struct Grids {
  // The finest grids over the channels' extents.
  static Grids Over(std::span<const Extent> extents);

  Grid operator[](size_t channel) const { return {origins[channel], step}; }
  bool operator==(const Grids&) const = default;

  std::vector<double> origins;
  double step = 1;
};

// `values` must not be empty.
Extent ExtentOf(std::span<const double> values);

// Writes the nearest level of each value, clamped to the grid.
void RoundToLevels(std::span<const double> values, Grid grid, Level* out);

// Writes the mean, rounded down, of each run of `width` levels, for `count` runs.
void MeanLevels(const Level* levels, int width, int count, Level* out);

}  // namespace warpkin::core
