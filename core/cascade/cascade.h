#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "core/cascade/approximate_sort.h"
#include "core/cascade/options.h"
#include "core/cascade/quantized_query.h"
#include "core/cascade/refiner.h"

namespace warpkin::core {

// The one cascade, from LB_Keogh on: both directions and lanes on codes, then float64. A scan
// feeds it the rows that its own, coarser bounds have left. One thread uses it, query after query:
//
//   Start; for each table of rows { Enter; Add and Probe as often as wanted; Drain }; Finish
class Cascade {
 public:
  // Borrows the options, the prepared query, the target and the report.
  void Start(const SearchOptions& options, Pruning pruning, ValuesView query,
             ResultCollector& collector, SearchStats& stats);

  // Turns to other rows. Row i has the key keys[i], or first_key + i without keys.
  void Enter(const QuantizedRows& rows, Key first_key, const Key* keys = nullptr);

  // Bounds the candidates, whose order it destroys, and pools those that pass.
  absl::Status Add(std::span<Candidate> candidates, Job& job);

  // Measures the most promising pooled candidates for as long as they lower the threshold.
  absl::Status Probe(Job& job) { return Refine(/*all=*/false, job); }

  // Measures the rest of the pool. The rows are not read afterwards.
  absl::Status Drain(Job& job) { return Refine(/*all=*/true, job); }

  absl::Status Finish(Job& job) { return refiner_.Flush(/*all=*/true, job); }

  // The target's threshold as a bound on the codes of the current rows.
  float BoundThreshold() const {
    return quantized_.scale().Threshold(collector_->threshold(), quantized_.rows().longest);
  }
  const QuantizedQuery& quantized_query() const { return quantized_; }
  Pruning pruning() const { return pruning_; }
  // Whether it reads the rows' envelopes.
  bool reverses() const { return pruning_ == Pruning::kCascade && quantized_.reversible(); }

 private:
  struct Batch {
    std::array<Candidate, kMaxLanes> candidates;
    size_t size = 0;
    double threshold = 0;  // The highest of the candidates' own.
  };

  Batch TakeBatch(std::span<const Candidate>& pooled);
  absl::Status Refine(bool all, Job& job);
  absl::Status RefineBatch(std::span<Candidate> batch, double threshold, Job& job);
  std::optional<double> OwnThreshold(Candidate candidate, double threshold) const;
  size_t BatchSize(double threshold) const;
  bool WorthProbing(size_t pooled) const;
  // Counts pooled candidates that a later threshold discards.
  uint64_t& PassedOver() {
    return stats_->PrunedAt(reverses() ? Stage::kKeoghReverse : Stage::kKeogh);
  }
  Key KeyOf(int row) const { return keys_ != nullptr ? keys_[row] : first_key_ + row; }

  const SearchOptions* options_ = nullptr;
  Pruning pruning_ = Pruning::kCascade;
  ValuesView query_;
  ResultCollector* collector_ = nullptr;
  SearchStats* stats_ = nullptr;
  Key first_key_ = 0;
  const Key* keys_ = nullptr;

  QuantizedQuery quantized_;
  std::vector<Candidate> pool_;
  ApproximateSort sort_;
  Refiner refiner_;
};

}  // namespace warpkin::core
