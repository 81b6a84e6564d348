#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "core/cascade/level_query.h"
#include "core/cascade/options.h"
#include "core/cascade/refiner.h"
#include "core/knn/rough_sort.h"

namespace warpkin::core {

// The one cascade, from LB_Keogh on: both directions and lanes on levels, then float64. A scan
// feeds it the rows that its own, coarser bounds have left. One thread uses it, query after query:
//
//   Start; for each table of rows { Enter; Add and Probe as often as wanted; Drain }; Finish
class Cascade {
 public:
  // Borrows the options, the prepared query, the target and the report.
  void Start(const SearchOptions& options, Pruning pruning, ValuesView query,
             ResultCollector& target, SearchStats& report);

  // Turns to other rows. Row i has the key keys[i], or first_key + i without keys.
  void Enter(const LevelRows& rows, Key first_key, const Key* keys = nullptr);

  // Bounds the candidates, whose order it destroys, and pools those that pass.
  absl::Status Add(std::span<Candidate> candidates, Job& job);

  // Measures the most promising pooled candidates for as long as they lower the limit.
  absl::Status Probe(Job& job) { return Measure(/*all=*/false, job); }

  // Measures the rest of the pool. The rows are not read afterwards.
  absl::Status Drain(Job& job) { return Measure(/*all=*/true, job); }

  absl::Status Finish(Job& job) { return refiner_.Flush(/*all=*/true, job); }

  // The target's limit as a bound on the levels of the current rows.
  float LevelLimit() const {
    return levels_.scale().Limit(collector_->limit(), levels_.rows().longest);
  }
  const LevelQuery& levels() const { return levels_; }
  Pruning pruning() const { return pruning_; }
  // Whether it reads the rows' envelopes.
  bool reverses() const { return pruning_ == Pruning::kCascade && levels_.reversible(); }

 private:
  struct Batch {
    std::array<Candidate, kMaxLanes> candidates;
    size_t size = 0;
    double limit = 0;  // The highest of the candidates' own.
  };

  Batch TakeBatch(std::span<const Candidate>& pooled);
  absl::Status Measure(bool all, Job& job);
  absl::Status MeasureBatch(std::span<Candidate> batch, double limit, Job& job);
  std::optional<double> OwnLimit(Candidate candidate, double limit) const;
  size_t BatchSize(double limit) const;
  bool WorthProbing(size_t pooled) const;
  // Counts pooled candidates that a later limit discards.
  uint64_t& PassedOver() {
    return report_->PrunedAt(reverses() ? Stage::kKeoghReverse : Stage::kKeogh);
  }
  Key KeyOf(int row) const { return keys_ != nullptr ? keys_[row] : first_key_ + row; }

  const SearchOptions* options_ = nullptr;
  Pruning pruning_ = Pruning::kCascade;
  ValuesView query_;
  ResultCollector* collector_ = nullptr;
  SearchStats* report_ = nullptr;
  Key first_key_ = 0;
  const Key* keys_ = nullptr;

  LevelQuery levels_;
  std::vector<Candidate> pool_;
  RoughSort sort_;
  Refiner refiner_;
};

}  // namespace warpkin::core
