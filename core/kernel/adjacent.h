#pragma once

#include <cstddef>
#include <span>

#include "absl/status/status.h"
#include "core/base/aligned_array.h"
#include "core/base/scheduler.h"
#include "core/measure/comparison.h"
#include "core/series/prepare.h"

// Distances along a diagonal of a self-join: from the subsequences at some consecutive starts to
// those at as many others. Each pair has a vector lane. Values and distances have the very bits
// that Prepare and ExactRunner give.
namespace warpkin::core {

inline constexpr int kAdjacentCount = 32;

// The prepared subsequences at kAdjacentCount consecutive starts.
class AdjacentSubsequences {
 public:
  // Each channel of `values` has `length` + kAdjacentCount - 1 valid points.
  void Prepare(ValuesView values, int length, Normalize normalize);

  int length() const { return length_; }
  int channels() const { return channels_; }
  const double* points() const { return points_.data(); }  // [channel][point][start]

 private:
  int length_ = 0;
  int channels_ = 0;
  AlignedArray<double> points_;
};

// Sets distances[i] to that between the i-th of `a` and the i-th of `b`, which have one shape.
absl::Status AdjacentDistances(const Comparison& comparison, const AdjacentSubsequences& a,
                               const AdjacentSubsequences& b,
                               std::span<double, kAdjacentCount> distances,
                               AlignedArray<double>& scratch, Job& job);

}  // namespace warpkin::core
