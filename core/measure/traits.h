#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string_view>

#include "core/measure/parameter.h"

namespace warpkin::core {

// What pairing two points costs.
enum class PairCost : uint8_t {
  kSquared,   // Their squared difference, summed over channels.
  kAbsolute,  // Their absolute difference, summed over channels.
  kMismatch,  // 1 if they differ by more than the tolerance on any channel, otherwise 0.
};

// What leaving a point unpaired costs.
enum class SkipCost : uint8_t {
  kForbidden,
  kFree,
  kOne,
  kToGap,  // As much as pairing it with the gap value.
  // These two add the step penalty, and are open to every point but the first.
  kToPrevious,  // As much as pairing it with the point before it.
  kToInterval,  // Its distance from the interval between that point and the other series' latest.
};

// What a measure declares besides its recurrence. The lower bounds follow from it: a
// point costs at least the lesser of its skip and its pairing with the other series' envelope.
// A matrix has a row for each point of the candidate and a column for each point of the query.
struct MeasureTraits {
  const char* name;
  std::string_view description;
  std::span<const Parameter> parameters;
  PairCost pair;
  SkipCost row_skip = SkipCost::kForbidden;
  SkipCost column_skip = SkipCost::kForbidden;
  bool lock_step = false;
  // Whether a pair also pays for the two points before it, and for the stiffness.
  bool pairs_lines = false;
  // The distance for a matrix's least cost, and the way back. Both must be increasing.
  double (*distance)(double cost, int rows, int columns) = Unchanged;
  double (*cost)(double distance, int rows, int columns) = Unchanged;

  constexpr bool skips() const { return row_skip != SkipCost::kForbidden; }
  // Whether a skip's cost depends on the point before.
  constexpr bool looks_back() const {
    return row_skip == SkipCost::kToPrevious || row_skip == SkipCost::kToInterval;
  }
  // Whether a path may begin with skips. Otherwise the first points pair.
  constexpr bool skips_first() const { return skips() && !looks_back(); }

  // Above the cost of every matrix within the distance `limit`. The margin is more than the
  // rounding error of the longest sum.
  double CostAbove(double limit, int rows, int columns) const {
    return cost(limit, rows, columns) * (1 + 1e-9) + std::numeric_limits<double>::min();
  }

  static double Unchanged(double value, int /*rows*/, int /*columns*/) { return value; }
};

// What a recurrence makes a cell from: the three cells before it, and the costs of its points.
template <class V>
struct CellInputs {
  V diagonal;
  V above;
  V left;
  V pair;
  V row_skip;
  V column_skip;
  V penalty;  // For a step that is not diagonal. The skips' costs include it.
};

}  // namespace warpkin::core
