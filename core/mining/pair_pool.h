#pragma once

#include <algorithm>
#include <atomic>
#include <compare>
#include <cstddef>
#include <limits>
#include <set>
#include <span>
#include <vector>

#include "core/base/mutex.h"
#include "core/cascade/result_collector.h"

namespace warpkin::core {

// Two items, in the order in which pairs become motifs.
struct ItemPair {
  static ItemPair Of(double distance, Key one, Key other) {
    return {.distance = distance, .a = std::min(one, other), .b = std::max(one, other)};
  }

  double distance = 0;
  Key a = std::numeric_limits<Key>::max();
  Key b = std::numeric_limits<Key>::max();

  auto operator<=>(const ItemPair&) const = default;
};

// Whether a key clashes with any of some others.
bool ClashesWithAny(Key key, const std::set<Key>& others, Key spacing);

// Up to `wanted` of ascending pairs: each whose items clash with none that were taken before.
std::vector<ItemPair> TakeGreedily(std::span<const ItemPair> pairs, Key spacing, size_t wanted);

// Holds every pair up to a worst one, which only gets better. Thread-safe.
//
// The worst is the last that is needed for `wanted` motifs among the pairs so far, or for the pool
// to stay within its size. A later pair may displace two motifs, so there can be fewer in the end.
// Those that there are come first among the motifs of all pairs.
class PairPool {
 public:
  static constexpr size_t kMaxPairs = size_t{1} << 17U;

  PairPool(Key spacing, size_t wanted, double max_distance)
      : spacing_(spacing),
        wanted_(wanted),
        threshold_(max_distance),
        worst_{.distance = max_distance} {}

  double threshold() const { return threshold_.load(std::memory_order_relaxed); }
  ItemPair Worst() const;
  bool has_exact_repeat() const { return has_exact_repeat_.load(std::memory_order_relaxed); }

  void Offer(ItemPair pair);
  std::vector<ItemPair> Motifs();

 private:
  std::vector<ItemPair> Trim() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const Key spacing_;
  const size_t wanted_;
  std::atomic<double> threshold_;
  std::atomic<bool> has_exact_repeat_ = false;  // A pair at a distance of 0.
  mutable Mutex mutex_;
  ItemPair worst_ ABSL_GUARDED_BY(mutex_);
  std::vector<ItemPair> pairs_ ABSL_GUARDED_BY(mutex_);
  size_t trim_at_ ABSL_GUARDED_BY(mutex_) = 1;
};

}  // namespace warpkin::core
