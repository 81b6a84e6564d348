#pragma once

#include <cstddef>
#include <vector>

#include "core/cascade/exact_runner.h"
#include "core/cascade/result_collector.h"
#include "core/cascade/search_stats.h"

namespace warpkin::core {

// The cascade's last stage: exact distances for the candidates that no bound could discard. One
// thread uses it.
class Refiner {
 public:
  struct Survivor {
    Key key;
    int length;
    double lower_bound;  // Its distance is at least this.
  };

  // Borrows the prepared query, the collector and the stats. Unless `abandons`, every distance is
  // computed to its end. `batch_size` is how many distances are worth computing before a new look
  // at the threshold.
  void Start(const Comparison& comparison, ValuesView query, bool abandons, size_t batch_size,
             ResultCollector& collector, SearchStats& stats);

  void Add(const Survivor& survivor) { survivors_.push_back(survivor); }
  bool HasBatch() const { return survivors_.size() >= batch_size_; }

  // Gives the collector the distance of each survivor within its own threshold, the most promising
  // first. Unless `all`, less than a batch may be left waiting.
  absl::Status Flush(bool all, Job& job);

 private:
  double ThresholdFor(Key key) const {
    return abandons_ ? collector_->ThresholdFor(key) : kNoThreshold;
  }
  bool IsOut(const Survivor& survivor) const;
  absl::Status ComputeDistances(std::span<const Survivor> batch, Job& job);

  size_t batch_size_ = 1;
  int channels_ = 1;
  bool abandons_ = true;
  ResultCollector* collector_ = nullptr;
  SearchStats* stats_ = nullptr;
  std::vector<Survivor> survivors_;
  AlignedArray<double> prepared_;
  ExactRunner runner_;
};

}  // namespace warpkin::core
