#pragma once

#include <algorithm>
#include <atomic>
#include <span>
#include <thread>
#include <vector>

#include "core/kernel/keogh_bounds.h"

namespace warpkin::core {

// The blocks of one segment that a query has yet to visit, best first. The threads that share the
// query all take from it, so that one that starts late just takes fewer.
class BlockQueue {
 public:
  // For the next query. No other thread may be using it.
  void Reset() {
    claimed_.store(false, std::memory_order_relaxed);
    filled_.store(false, std::memory_order_relaxed);
    next_.store(0, std::memory_order_relaxed);
  }

  // The first caller runs fill(blocks). The others wait, for less time than a sleep would take.
  template <class Fill>
  void FillOnce(Fill fill) {
    if (!claimed_.exchange(true)) {
      fill(blocks_);
      filled_.store(true, std::memory_order_release);
    }
    while (!filled_.load(std::memory_order_acquire)) std::this_thread::yield();
  }

  // Up to `count` more blocks.
  std::span<const Candidate> Take(size_t count) {
    const size_t first = std::min(next_.fetch_add(count), blocks_.size());
    return std::span(blocks_).subspan(first, std::min(count, blocks_.size() - first));
  }

  // Whether it has been filled, and every block taken.
  bool spent() const { return filled_ && next_ >= blocks_.size(); }

 private:
  std::vector<Candidate> blocks_;
  std::atomic<bool> claimed_ = false;
  std::atomic<bool> filled_ = false;
  std::atomic<size_t> next_ = 0;
};

}  // namespace warpkin::core
