#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "core/measure/comparison.h"

namespace warpkin::core {

// The cells that a path may use: row i has the columns from i - before to i + after.
struct Band {
  int before = 0;
  int after = 0;

  // The same cells, seen from the columns.
  Band Transposed() const { return {after, before}; }
  Band Union(Band other) const {
    return {std::max(before, other.before), std::max(after, other.after)};
  }
  Band Intersection(Band other) const {
    return {std::min(before, other.before), std::min(after, other.after)};
  }

  int width() const { return before + 1 + after; }

  // The cells of a matrix that lie in the band, which must hold the first and the last.
  uint64_t Cells(int rows, int columns) const {
    const auto corner = [](int64_t side) { return side > 0 ? side * (side + 1) / 2 : 0; };
    return int64_t{rows} * columns - corner(rows - 1 - before) - corner(columns - 1 - after);
  }

  // The part that paths of at most `cost` can reach, if each step that is not diagonal adds
  // `penalty`. They have to come back to the last cell.
  Band Within(double cost, double penalty, int rows, int columns) const {
    if (penalty == 0) return *this;
    const double steps = cost / penalty * (1 + 1e-9) - std::abs(rows - columns);
    const int radius = static_cast<int>(std::clamp<double>(steps / 2, 0, width()));
    return Intersection(
        {radius + std::max(rows - columns, 0), radius + std::max(columns - rows, 0)});
  }

  bool operator==(const Band&) const = default;
};

// Unequal lengths widen the band on one side, so that it holds the last cell.
inline Band BandFor(const Window& window, int rows, int columns) {
  const int radius = window.RadiusFor(std::max(rows, columns));
  return {std::min(rows, radius + std::max(rows - columns, 0)),
          std::min(columns, radius + std::max(columns - rows, 0))};
}

inline Band BandFor(const Comparison& comparison, int rows, int columns) {
  return comparison.measure.takes_window() ? BandFor(comparison.window, rows, columns) : Band{};
}

}  // namespace warpkin::core
