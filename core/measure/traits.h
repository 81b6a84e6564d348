#pragma once

#include <cstdint>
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
  // The distance for a matrix's least cost, and the way back. Both must be increasing.
  double (*distance)(double cost, int rows, int columns) = Unchanged;
  double (*cost)(double distance, int rows, int columns) = Unchanged;

  constexpr bool skips() const { return row_skip != SkipCost::kForbidden; }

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
  // The values of the measure's parameters in the order of their declaration, to pass to Plus.
  // Where the recurrence runs for a lower bound, they are all 0.
  const double* parameters;
};

}  // namespace warpkin::core
