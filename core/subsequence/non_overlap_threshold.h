#pragma once

#include <atomic>
#include <compare>
#include <map>
#include <mutex>
#include <set>

#include "core/cascade/options.h"
#include "core/cascade/result_collector.h"

namespace warpkin::core {

// A stretch of a recording, in the order in which stretches become matches.
struct Rank {
  double distance;
  Key key;

  auto operator<=>(const Rank&) const = default;
};

// The limit of a search for k stretches that do not overlap a better one. Thread-safe.
//
// Which stretches those are is known only at the end, so the limit comes from anchors: k stretches
// so far apart that no stretch overlaps two. Each anchor is a match or overlaps a better one, so
// the k-th match is no worse than the worst anchor.
class NonOverlapThreshold {
 public:
  NonOverlapThreshold(int width, const SearchOptions& options);

  size_t k() const { return k_; }
  double limit() const { return limit_.load(std::memory_order_relaxed); }

  // No match ranks below this.
  Rank Worst() const;

  void Offer(Rank rank);

 private:
  const Key reach_;  // Two stretches up to this far apart can both overlap a third.
  const size_t k_;
  std::atomic<double> limit_;
  mutable std::mutex mutex_;
  Rank worst_;
  std::map<Key, double> by_key_;
  std::set<Rank> by_rank_;
};

}  // namespace warpkin::core
