#include "core/mining/pair_pool.h"

#include "core/mining/items.h"

namespace warpkin::core {

bool ClashesWithAny(Key key, const std::set<Key>& others, Key spacing) {
  const KeyRange around = Around(key, spacing);
  const auto next = others.lower_bound(around.first);
  return next != others.end() && *next < around.end;
}

std::vector<ItemPair> TakeGreedily(std::span<const ItemPair> pairs, Key spacing, size_t wanted) {
  std::vector<ItemPair> taken;
  std::set<Key> items;
  for (const ItemPair& pair : pairs) {
    if (taken.size() == wanted) break;
    if (ClashesWithAny(pair.a, items, spacing) || ClashesWithAny(pair.b, items, spacing)) continue;
    items.insert({pair.a, pair.b});
    taken.push_back(pair);
  }
  return taken;
}

ItemPair PairPool::Worst() const {
  const MutexLock lock(mutex_);
  return worst_;
}

void PairPool::Offer(ItemPair pair) {
  const MutexLock lock(mutex_);
  if (pair > worst_) return;
  if (pair.distance == 0) has_exact_repeat_ = true;
  pairs_.push_back(pair);
  if (pairs_.size() >= trim_at_) Trim();
}

std::vector<ItemPair> PairPool::Motifs() {
  const MutexLock lock(mutex_);
  return Trim();
}

// Lowers the worst pair as far as it can, and returns the motifs so far.
std::vector<ItemPair> PairPool::Trim() {
  std::ranges::sort(pairs_);
  if (pairs_.size() >= kMaxPairs) {
    pairs_.resize(kMaxPairs / 2);
    worst_ = pairs_.back();
  }
  std::vector<ItemPair> motifs = TakeGreedily(pairs_, spacing_, wanted_);
  if (motifs.size() == wanted_) {
    worst_ = motifs.back();
    pairs_.erase(std::ranges::upper_bound(pairs_, worst_), pairs_.end());
  }
  threshold_ = worst_.distance;
  trim_at_ = std::min(pairs_.size() + pairs_.size() / 4 + 1, kMaxPairs);
  return motifs;
}

}  // namespace warpkin::core
