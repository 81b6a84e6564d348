#pragma once

#include <limits>
#include <span>
#include <vector>

#include "core/kernel/lanes.h"
#include "core/series/series.h"

namespace warpkin::core {

inline constexpr double kNoThreshold = std::numeric_limits<double>::infinity();

// Float64 distances from one prepared query. Every distance that the engine returns comes from
// here, except a flat pattern's (subsequence_scan.cc). One thread uses it.
class ExactRunner {
 public:
  // Borrows the query's values.
  void Start(const Comparison& comparison, ValuesView query);

  // A lane for prepared values that are followed by a vector of padding. It may be abandoned if
  // its distance is above `threshold`.
  Lane<double> LaneFor(const double* values, int length, double threshold) const;

  // Sets the cost of any number of lanes, and adds the cells that it computes to `cells`.
  absl::Status Run(std::span<Lane<double>> lanes, uint64_t& cells, Job& job);

  // The distance of a lane that has run; infinite if it was abandoned.
  double DistanceOf(const Lane<double>& lane) const {
    if (lane.cost >= lane.threshold) return kNoThreshold;
    return comparison_.measure.traits().distance(lane.cost, lane.length, query_.length);
  }

 private:
  absl::Status RunBatch(std::span<Lane<double>> lanes, uint64_t& cells, Job& job);
  double DiagonalCost(const double* values) const;
  void CoverWithEnvelope(Band band, int rows);

  Comparison comparison_;
  LaneQuery<double> query_ = {};
  std::vector<double> gaps_;
  Band envelope_band_;
  AlignedArray<double> envelope_;
  AlignedArray<double> scratch_;
};

}  // namespace warpkin::core
