#include "core/subsequence/non_overlap_threshold.h"

#include <algorithm>
#include <iterator>
#include <limits>

namespace warpkin::core {

NonOverlapThreshold::NonOverlapThreshold(int width, const SearchOptions& options)
    : reach_(2 * static_cast<Key>(width - 1)),
      k_(options.k),
      threshold_(options.max_distance),
      worst_{options.max_distance, std::numeric_limits<Key>::max()} {}

ScoredKey NonOverlapThreshold::Worst() const {
  const std::lock_guard lock(mutex_);
  return worst_;
}

void NonOverlapThreshold::Offer(ScoredKey scored) {
  if (k_ == SearchOptions::kEverything) return;
  const std::lock_guard lock(mutex_);
  if (scored > worst_) return;
  const auto near = by_key_.lower_bound(scored.key - std::min(scored.key, reach_));
  const auto beyond = by_key_.upper_bound(scored.key + reach_);
  if (near != beyond) {
    const ScoredKey rival{near->second, near->first};
    if (std::next(near) != beyond || rival <= scored) return;
    by_rank_.erase(rival);
    by_key_.erase(near);
  }
  by_key_.emplace(scored.key, scored.distance);
  by_rank_.insert(scored);
  if (by_key_.size() > k_) by_key_.erase(by_rank_.extract(std::prev(by_rank_.end())).value().key);
  if (by_key_.size() == k_) {
    worst_ = *by_rank_.rbegin();
    threshold_.store(worst_.distance, std::memory_order_relaxed);
  }
}

}  // namespace warpkin::core
