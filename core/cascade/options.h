#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include "core/index/filter.h"
#include "core/measure/comparison.h"

namespace warpkin::core {

// Which stages of the cascade run. The answer is the same under each.
enum class Pruning : uint8_t {
  kCascade,    // All of them.
  kKeoghOnly,  // LB_Keogh against the query's envelope, then whole distances: the classic scan.
  kNone,       // Brute force.
};

struct SearchOptions {
  static constexpr size_t kEverything = std::numeric_limits<size_t>::max();

  Comparison comparison;
  size_t k = 1;
  double max_distance = std::numeric_limits<double>::infinity();  // Inclusive.
  Filter filter;
  Pruning pruning = Pruning::kCascade;
  bool count_ties = false;  // Whether to fill Answer::ties_left_out.
};

// INVALID_ARGUMENT for k = 0, or for a negative or NaN max_distance.
absl::Status ValidateOptions(const SearchOptions& options);

}  // namespace warpkin::core
