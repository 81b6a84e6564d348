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

// The cascade of lower bounds that every search shares: LB_Keogh, its reverse, the recurrence on
// codes, and last the exact distance. A scan feeds it the rows that the PAA bounds have left. One
// thread uses it, query after query:
//
//   Start; for each table of rows { Enter; Add and Probe as often as wanted; Drain }; Finish
class Cascade {
 public:
  // Borrows the options, the prepared query, the collector and the stats.
  void Start(const SearchOptions& options, Pruning pruning, ValuesView query,
             ResultCollector& collector, SearchStats& stats);

  // Turns to other rows, and borrows their arrays until Drain. Row i has the key keys[i], or
  // first_key + i without keys.
  void Enter(const QuantizedRows& rows, Key first_key, const Key* keys = nullptr);

  // Whether the band that a penalty allows has changed since Enter. If that is because the
  // threshold has risen, the caller must enter again before it adds candidates.
  bool band_changed() const { return narrowed_ || !quantized_.Covers(collector_->threshold()); }

  // Applies LB_Keogh to the candidates and puts those that pass in a pool. Overwrites `candidates`.
  absl::Status Add(std::span<Candidate> candidates, Job& job);

  // Pools candidates that have passed LB_Keogh elsewhere.
  void Pool(std::span<const Candidate> candidates) {
    pool_.insert(pool_.end(), candidates.begin(), candidates.end());
  }

  // Refines the most promising pooled candidates for as long as they lower the threshold.
  absl::Status Probe(Job& job) { return Refine(/*all=*/false, job); }

  // Refines the rest of the pool. The rows are not read afterwards.
  absl::Status Drain(Job& job) { return Refine(/*all=*/true, job); }

  // Computes the exact distances that are still waiting.
  absl::Status Finish(Job& job) { return refiner_.Flush(/*all=*/true, job); }

  // The collector's threshold in the units of bounds on the current rows.
  float BoundThreshold() const {
    return quantized_.scale().Threshold(collector_->threshold(), quantized_.rows().longest);
  }
  const QuantizedQuery& quantized_query() const { return quantized_; }
  Pruning pruning() const { return pruning_; }
  // Whether it runs the reverse LB_Keogh, which reads the rows' envelopes.
  bool reverses() const { return pruning_ == Pruning::kCascade && quantized_.reversible(); }

 private:
  // Candidates that go through the lanes together.
  struct Batch {
    std::array<Candidate, kMaxLanes> candidates;
    size_t size = 0;
    double threshold = 0;  // The highest of the candidates' own.
  };

  void Quantize(const QuantizedRows& rows);
  absl::StatusOr<std::span<Candidate>> Scout(std::span<Candidate> candidates, Job& job);
  std::span<Candidate> Bound(std::span<Candidate> candidates);
  template <class Prune>
  bool Pays(std::span<const Candidate> candidates, double cost, Prune prune);
  Batch TakeBatch(std::span<const Candidate>& pooled);
  absl::Status Refine(bool all, Job& job);
  absl::StatusOr<bool> RefineNext(std::span<const Candidate>& pooled, Job& job);
  absl::Status RefineBatch(std::span<Candidate> batch, double threshold, Job& job);
  std::optional<double> OwnThreshold(Candidate candidate, double threshold) const;
  size_t BatchSize(double threshold) const;
  bool WorthProbing(size_t pooled) const;
  // Counts pooled candidates that a later threshold discards.
  void CountPassedOver(size_t count) {
    const Stage last_bound = reverses() ? Stage::kKeoghReverse : Stage::kKeogh;
    stats_->PrunedAt(last_bound) += count;
  }
  Key KeyOf(int row) const { return keys_ != nullptr ? keys_[row] : first_key_ + row; }

  const SearchOptions* options_ = nullptr;
  Pruning pruning_ = Pruning::kCascade;
  ValuesView query_;
  ResultCollector* collector_ = nullptr;
  SearchStats* stats_ = nullptr;
  int64_t scouts_wanted_ = 0;
  bool narrowed_ = false;  // Since Enter.
  Key first_key_ = 0;
  const Key* keys_ = nullptr;

  QuantizedQuery quantized_;
  std::vector<Candidate> pool_;
  ApproximateSort sort_;
  Refiner refiner_;
};

}  // namespace warpkin::core
