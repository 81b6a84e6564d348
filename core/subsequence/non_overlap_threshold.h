#pragma once

#include <atomic>
#include <compare>
#include <map>
#include <mutex>
#include <set>

#include "core/cascade/options.h"
#include "core/cascade/result_collector.h"

namespace warpkin::core {

// A subsequence of a recording, in the order in which subsequences become matches.
struct ScoredKey {
  double distance;
  Key key;

  auto operator<=>(const ScoredKey&) const = default;
};

// The threshold of a search for k subsequences that do not overlap a better one. Thread-safe.
//
// Which subsequences those are is known only at the end, so the threshold comes from anchors: k
// subsequences so far apart that no subsequence overlaps two. Each anchor is a match or overlaps a
// better one, so the k-th match is no worse than the worst anchor.
class NonOverlapThreshold {
 public:
  NonOverlapThreshold(int width, const SearchOptions& options);

  size_t k() const { return k_; }
  double threshold() const { return threshold_.load(std::memory_order_relaxed); }

  // No match ranks below this.
  ScoredKey Worst() const;

  void Offer(ScoredKey scored);

 private:
  const Key reach_;  // Two subsequences up to this far apart can both overlap a third.
  const size_t k_;
  std::atomic<double> threshold_;
  mutable std::mutex mutex_;
  ScoredKey worst_;
  std::map<Key, double> by_key_;
  std::set<ScoredKey> by_rank_;
};

}  // namespace warpkin::core
