#pragma once

#include <cstdint>
#include <string_view>

#include "core/series/validate.h"

namespace warpkin::core {

// The most parameters of different names that all measures together may declare.
inline constexpr int kMaxParameters = 6;

// Where the engine uses a parameter's value.
enum class ParameterRole : uint8_t {
  kTolerance,  // The largest difference that PairCost::kMismatch counts as a match.
  kGapValue,   // What SkipCost::kToGap pairs a skipped point with.
  kPenalty,    // What each step that is not diagonal adds.
  kStiffness,  // The same, and a pair of lines adds twice this for each diagonal off the main one.
};

// A number that a measure takes. Measures that use one name share its field in the API, and the
// value that a collection keeps for it.
struct Parameter {
  std::string_view name;
  std::string_view description;
  ParameterRole role;
  double default_value = 0;
  // Whether the default suits only z-normalised series, so that others must be given a value.
  bool default_needs_z = false;
  double min = -kMaxMagnitude;
  double max = kMaxMagnitude;
};

}  // namespace warpkin::core
