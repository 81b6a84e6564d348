#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "core/series/recording.h"
#include "gtest/gtest.h"
#include "tests/core/reference.h"

namespace warpkin::core {

// NaN at a gap. The engine gives the distances of a flat pattern without their rounding.
inline double DistanceAt(const Settings& settings, const Comparison& comparison, ValuesView pattern,
                         const Recording& recording, int64_t start) {
  const Values subsequence = recording.Read(start, pattern.length());
  if (std::ranges::any_of(subsequence.data, [](double v) { return std::isnan(v); })) return NAN;
  const double distance = reference::Distance(settings, comparison, pattern, subsequence.view());
  const Values prepared = Prepare(pattern, pattern.length(), settings.normalize);
  if (settings.normalize != Normalize::kZ ||
      comparison.measure.traits().pair != PairCost::kSquared ||
      std::ranges::any_of(prepared.data, [](double v) { return v != 0; })) {
    return distance;
  }
  const double unrounded = std::sqrt(std::round(distance * distance));
  EXPECT_NEAR(unrounded, distance, 1e-12 * distance);
  return unrounded;
}

}  // namespace warpkin::core
