#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "core/cascade/result_collector.h"
#include "core/knn/search.h"

namespace warpkin::core {

// Collects the k nearest series of a snapshot within a distance. Thread-safe.
class TopKCollector final : public ResultCollector {
 public:
  static Key FirstKeyOf(size_t segment) { return Key{segment} << 32U; }

  // Borrows the snapshot.
  TopKCollector(const Snapshot& snapshot, const SearchOptions& options);

  double threshold() const override { return threshold_; }
  bool LosesTie(Key key, double distance) const override;
  void Prepare(Key key, int length, std::span<double> out) const override;
  void Accept(Key key, double distance) override;

  // Sets the answer's hits and ties.
  void MoveInto(Answer& answer) &&;

 private:
  const Series& SeriesOf(Key key) const;

  const Snapshot& snapshot_;
  const size_t k_;
  const bool count_ties_;
  std::atomic<double> threshold_;
  std::atomic<const Series*> worst_ = nullptr;  // Of k hits.
  std::mutex mutex_;
  std::vector<Hit> hits_;  // A heap with the worst on top.
  LabelCounts ties_left_out_;
};

}  // namespace warpkin::core
