#pragma once

#include <atomic>
#include <vector>

#include "core/base/mutex.h"
#include "core/cascade/result_collector.h"
#include "core/index/selection.h"
#include "core/knn/search.h"

namespace warpkin::core {

// Collects the k nearest series of a snapshot within a distance. Thread-safe.
class TopKCollector final : public ResultCollector {
 public:
  // A key holds the segment's place in the snapshot in its high half, and the row in its low half.
  static Key FirstKeyOf(size_t segment) { return Key{segment} << 32U; }

  // Borrows the snapshot and the limits. The lowest of a series' limit, `max_distance` and that of
  // the options holds.
  TopKCollector(const Snapshot& snapshot, const SearchOptions& options, double max_distance,
                RowLimits limits);

  double threshold() const override { return threshold_; }
  bool has_own_thresholds() const override { return !limits_.empty(); }
  double ThresholdFor(Key key) const override;
  bool LosesTie(Key key, double distance) const override;
  void Prefetch(Key key) const override;
  void Prepare(Key key, int length, std::span<double> out) const override;
  void Accept(Key key, double distance) override;

  // Sets the answer's hits and ties.
  absl::Status MoveInto(Answer& answer, Job& job) &&;

 private:
  const Series& SeriesOf(Key key) const;

  const Snapshot& snapshot_;
  const RowLimits limits_;
  const size_t k_;
  const bool count_ties_;
  // Both are written under the mutex, and read without it.
  std::atomic<double> threshold_;
  std::atomic<const Series*> worst_ = nullptr;  // Null until there are k hits.
  Mutex mutex_;
  std::vector<Hit> hits_ ABSL_GUARDED_BY(mutex_);  // A heap with the worst on top.
  LabelCounts ties_left_out_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace warpkin::core
