#include "core/subsequence/non_overlap_threshold.h"

#include <algorithm>
#include <iterator>
#include <limits>

namespace warpkin::core {

NonOverlapThreshold::NonOverlapThreshold(Key spacing, const SearchOptions& options)
    : reach_(2 * (spacing - 1)),
      k_(options.k),
      threshold_(options.max_distance),
      worst_{.distance = options.max_distance, .key = std::numeric_limits<Key>::max()} {}

ScoredKey NonOverlapThreshold::Worst() const {
  const MutexLock lock(mutex_);
  return worst_;
}

void NonOverlapThreshold::Offer(ScoredKey scored) {
  if (k_ == SearchOptions::kEverything) return;
  const MutexLock lock(mutex_);
  if (scored > worst_) return;
  const auto near = by_key_.lower_bound(scored.key - std::min(scored.key, reach_));
  const auto beyond = by_key_.upper_bound(scored.key + reach_);
  if (near != beyond) {
    // It can replace one worse subsequence nearby, but not two.
    const ScoredKey rival{.distance = near->second, .key = near->first};
    if (std::next(near) != beyond || rival <= scored) return;
    by_distance_.erase(rival);
    by_key_.erase(near);
  }
  by_key_.emplace(scored.key, scored.distance);
  by_distance_.insert(scored);
  if (by_key_.size() > k_) {
    const auto last = std::prev(by_distance_.end());
    by_key_.erase(last->key);
    by_distance_.erase(last);
  }
  if (by_key_.size() == k_) {
    worst_ = *by_distance_.rbegin();
    threshold_.store(worst_.distance, std::memory_order_relaxed);
  }
}

}  // namespace warpkin::core
