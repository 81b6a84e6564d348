#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

namespace warpkin {

// Fills each run of NaN along the line between its neighbours, and the ends with the nearest value.
// There must be a value. Without `times`, the points are evenly spaced.
inline void Interpolate(std::span<double> values, std::span<const double> times = {}) {
  constexpr size_t kNone = SIZE_MAX;
  const auto at = [times](size_t i) { return times.empty() ? static_cast<double>(i) : times[i]; };
  size_t before = kNone;
  for (size_t after = 0; after < values.size(); ++after) {
    if (std::isnan(values[after])) continue;
    for (size_t i = before + 1; i < after; ++i) {
      values[i] = before == kNone ? values[after]
                                  : std::lerp(values[before], values[after],
                                              (at(i) - at(before)) / (at(after) - at(before)));
    }
    before = after;
  }
  std::ranges::fill(values.subspan(before + 1), values[before]);
}

}  // namespace warpkin
