#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <shared_mutex>
#include <utility>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/base/mutex.h"
#include "core/snn/graph_cache.h"

namespace warpkin::server::db {

// Counts the memory of collections, graphs and calls. Thread-safe.
class MemoryBudget {
 public:
  // Data may fill the budget. The scratch memory of calls may pass it by a quarter, so that a full
  // server still answers. Data is also granted the room of dead series, which compaction then
  // frees.
  enum class Use : uint8_t { kData, kScratch, kDead };

  // Bytes that count until it is destroyed. The budget must outlive it.
  class Share {
   public:
    Share(MemoryBudget& budget, Use use) : budget_(budget), use_(use) {}
    Share(Share&& other) noexcept
        : budget_(other.budget_), use_(other.use_), bytes_(std::exchange(other.bytes_, 0)) {}
    ~Share() { Set(0); }

    // Evicts graphs, or ends stalled calls, if that makes `bytes` fit. Otherwise
    // RESOURCE_EXHAUSTED, and nothing changes.
    absl::Status Resize(size_t bytes);

    // For memory that is taken already, fit or not.
    void Set(size_t bytes);

    size_t bytes() const { return bytes_; }

   private:
    MemoryBudget& budget_;
    Use use_;
    size_t bytes_ = 0;
  };

  using ListGraphs = std::function<std::vector<core::GraphInfo>()>;

  // What has to come free for a share to grow; nothing if it has grown.
  struct Shortage {
    size_t bytes = 0;
    size_t data_bytes = 0;  // The part that freeing scratch memory cannot make up.
  };

  // A reclaimer is called, under no lock of the budget, before a share is refused. It may free
  // memory and repeat the attempt until that succeeds.
  using Attempt = absl::FunctionRef<Shortage()>;
  using Reclaimer = std::function<void(Attempt)>;

  explicit MemoryBudget(size_t limit) : limit_(limit) {}

  size_t limit() const { return limit_; }
  // The size for segments of the index. Rebuilding one takes about half as much again for a while.
  size_t segment_bytes() const { return std::max(limit_ / 4, size_t{32} << 20); }
  size_t Used();

  // Whether dead series take room that will soon be needed, or that has been granted already. A few
  // do not count, so that a segment is not rebuilt for each.
  bool Crowded() const;
  bool Overdrawn() const;

  // Counts the graphs of `cache`, and evicts them at need, until RemoveGraphs.
  void AddGraphs(core::GraphCache& cache, ListGraphs list);
  void RemoveGraphs(core::GraphCache& cache);

  // Call it when the graphs of `cache` may have grown, or are about to by `more_bytes`.
  void RecountGraphs(core::GraphCache& cache, size_t more_bytes = 0);

  // Waits until the previous one is out of use.
  void SetReclaimer(Reclaimer reclaimer);

 private:
  struct HeldGraph {
    core::GraphCache* cache;
    core::GraphInfo info;
  };

  struct CountedCache {
    ListGraphs list;
    size_t bytes = 0;
  };

  bool DeadExceeds(size_t least_dead, size_t least_total) const;
  // Lists all graphs, and brings their count up to date.
  std::vector<HeldGraph> Graphs() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status MakeRoom(size_t bytes, Use use, Shortage& shortage)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Recount(Use use, size_t old_bytes, size_t new_bytes) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const size_t limit_;
  mutable core::Mutex mutex_;
  size_t data_ ABSL_GUARDED_BY(mutex_) = 0;
  size_t scratch_ ABSL_GUARDED_BY(mutex_) = 0;
  size_t dead_ ABSL_GUARDED_BY(mutex_) = 0;
  // The sum over `caches_`. It may be too high, so the graphs are listed before it refuses
  // anything.
  size_t graphs_ ABSL_GUARDED_BY(mutex_) = 0;
  std::map<core::GraphCache*, CountedCache> caches_ ABSL_GUARDED_BY(mutex_);

  std::shared_mutex reclaimer_mutex_;
  Reclaimer reclaimer_;
};

// Hands the allocator's free pages back to the system. It takes a while on a large heap.
void TrimHeap();

// Keeps the process's resident memory near what the budget counts. For one thread at a time.
class HeapTrimmer {
 public:
  explicit HeapTrimmer(MemoryBudget& budget) : budget_(budget) {}

  // Trims the heap if the gap between the two has grown much since the last time.
  void TrimIfSlack();

 private:
  int64_t Slack();

  MemoryBudget& budget_;
  int64_t slack_after_trim_ = 0;
};

}  // namespace warpkin::server::db
