#include "core/subsequence/non_overlap_threshold.h"

#include <algorithm>
#include <iterator>
#include <limits>

namespace warpkin::core {

NonOverlapThreshold::NonOverlapThreshold(int width, const SearchOptions& options)
    : reach_(2 * static_cast<Key>(width - 1)),
      k_(options.k),
      limit_(options.max_distance),
      worst_{options.max_distance, std::numeric_limits<Key>::max()} {}

Rank NonOverlapThreshold::Worst() const {
  const std::lock_guard lock(mutex_);
  return worst_;
}

void NonOverlapThreshold::Offer(Rank rank) {
  if (k_ == SearchOptions::kEverything) return;
  const std::lock_guard lock(mutex_);
  if (rank > worst_) return;
  const auto near = by_key_.lower_bound(rank.key - std::min(rank.key, reach_));
  const auto beyond = by_key_.upper_bound(rank.key + reach_);
  if (near != beyond) {
    const Rank rival{near->second, near->first};
    if (std::next(near) != beyond || rival <= rank) return;
    by_rank_.erase(rival);
    by_key_.erase(near);
  }
  by_key_.emplace(rank.key, rank.distance);
  by_rank_.insert(rank);
  if (by_key_.size() > k_) by_key_.erase(by_rank_.extract(std::prev(by_rank_.end())).value().key);
  if (by_key_.size() == k_) {
    worst_ = *by_rank_.rbegin();
    limit_.store(worst_.distance, std::memory_order_relaxed);
  }
}

}  // namespace warpkin::core
