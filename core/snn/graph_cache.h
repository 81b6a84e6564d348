#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/scheduler.h"
#include "core/snn/graph.h"

namespace warpkin::core {

struct GraphInfo {
  Comparison comparison;
  size_t s = 0;
  size_t series_count = 0;
  // Includes a build under way, and replaced segments that the graph keeps until it catches up.
  size_t memory_bytes = 0;
  uint64_t uses = 0;
  std::chrono::steady_clock::time_point last_used;
  bool building = false;
  size_t done = 0;  // The progress of the build, out of `total`.
  size_t total = 0;
};

struct ObtainedGraph {
  GraphPtr graph;
  // Of the building or catching up that the call started; empty if there was none.
  SearchStats stats;
};

// The neighbour graphs of one collection, one for each comparison. Writers need not tell it
// anything: a graph catches up when it is next asked for. Thread-safe.
class GraphCache {
 public:
  // Asked before a graph grows by that many bytes; an error refuses the build. It runs on
  // the thread that called Obtain and without the cache's lock, so it may List and Evict. The graph
  // in question is then listed as `building`.
  using MakeRoom = std::function<absl::Status(size_t)>;

  // Beyond this many, the graph that has gone unused the longest is evicted.
  static constexpr size_t kMaxGraphs = 8;

  // With this many under way in all caches of a scheduler, a new build is RESOURCE_EXHAUSTED.
  // Catching up counts too, but is never refused.
  static constexpr size_t kMaxBuilds = 32;

  // The scheduler must outlive the cache. `make_room` may be empty.
  GraphCache(Scheduler& scheduler, MakeRoom make_room);
  GraphCache(const GraphCache&) = delete;
  GraphCache& operator=(const GraphCache&) = delete;
  // Tells the builds under way to stop.
  ~GraphCache();

  // A graph of exactly `snapshot` that serves `s`, built or caught up if need be. That work runs
  // as a job of its own, which callers share and which goes on when `job` is interrupted. Of
  // the builds that nobody waits for, one runs and the others pause.
  // `progress` is called on the calling thread. Refuses an s outside 1 to the number of series.
  // A cache whose snapshots are shards is given the `whole` collection at every call.
  absl::StatusOr<ObtainedGraph> Obtain(const Snapshot& snapshot, const Comparison& comparison,
                                       size_t s, const Progress& progress, Job& job,
                                       const WholeCollectionPtr& whole = nullptr);

  // Starts to catch the graphs up with `snapshot`, so that they let go of older segments. It does
  // not count as a use, and such a graph is not `building` unless somebody waits for it. Returns
  // false if it had to leave out a graph that was busy. The graph of a shard waits for its next
  // use.
  bool CatchUp(const Snapshot& snapshot);

  // What Obtain would return if that takes no work, or else null.
  GraphPtr FindReady(const Snapshot& snapshot, const Comparison& comparison, size_t s,
                     const WholeCollectionPtr& whole = nullptr);

  // The graphs, the longest unused first. `current` is the collection's latest snapshot.
  std::vector<GraphInfo> List(const Snapshot& current) const;

  // Forgets a graph and stops its build, whose waiting callers get ABORTED. Those who hold the
  // graph keep it. Returns whether there was one.
  bool Evict(const Comparison& comparison);

  // The same for every graph. Returns how many there were.
  size_t EvictAll();

 private:
  class State;
  std::shared_ptr<State> state_;
};

}  // namespace warpkin::core
