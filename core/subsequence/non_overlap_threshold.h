#pragma once

#include <atomic>
#include <compare>
#include <map>
#include <set>

#include "core/base/mutex.h"
#include "core/cascade/options.h"
#include "core/cascade/result_collector.h"

namespace warpkin::core {

// A subsequence of a recording, in the order in which subsequences become matches.
struct ScoredKey {
  double distance;
  Key key;

  auto operator<=>(const ScoredKey&) const = default;
};

// The threshold of a search for k subsequences that clash with no better match. Thread-safe.
//
// Which subsequences those are is known only at the end, so it keeps k subsequences that are so far
// apart that no subsequence clashes with two. Each is a match or clashes with a better one, so the
// k-th match is no worse than the worst of them.
class NonOverlapThreshold {
 public:
  NonOverlapThreshold(Key spacing, const SearchOptions& options);

  size_t k() const { return k_; }
  double threshold() const { return threshold_.load(std::memory_order_relaxed); }

  // No match comes after this.
  ScoredKey Worst() const;

  // Keeps the subsequence if that tightens the threshold, or brings it closer to k.
  void Offer(ScoredKey scored);

 private:
  const Key reach_;  // Two subsequences up to this far apart can both clash with a third.
  const size_t k_;
  std::atomic<double> threshold_;  // Written under the mutex, and read without it.
  mutable Mutex mutex_;
  ScoredKey worst_ ABSL_GUARDED_BY(mutex_);
  // The subsequences that it keeps, in two orders.
  std::map<Key, double> by_key_ ABSL_GUARDED_BY(mutex_);
  std::set<ScoredKey> by_distance_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace warpkin::core
