#include "core/snn/graph_cache.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <utility>

#include "common/status_macros.h"
#include "core/index/segment.h"
#include "core/snn/distance.h"

namespace warpkin::core {
namespace {

// A waiter takes a compute slot from the build each time that it looks up.
constexpr std::chrono::milliseconds kPollInterval(50);

absl::Status Evicted() {
  return absl::AbortedError("the neighbour graph was evicted while it was being built");
}

bool SameVersion(const Snapshot& a, const Snapshot& b) {
  return std::ranges::equal(a.segments(), b.segments(), [](const auto& x, const auto& y) {
    return x.segment == y.segment && x.live == y.live;
  });
}

bool Serves(const GraphPtr& graph, const Snapshot& snapshot, size_t s) {
  return graph != nullptr && graph->s() >= s && SameVersion(graph->snapshot(), snapshot);
}

// The memory of the segments that `old` has and `current` has not.
size_t BytesOnlyIn(const Snapshot& old, const Snapshot& current) {
  size_t bytes = 0;
  for (const Snapshot::LiveSegment& entry : old.segments()) {
    if (std::ranges::count(current.segments(), entry.segment, &Snapshot::LiveSegment::segment) ==
        0) {
      bytes += entry.segment->MemoryBytes();
    }
  }
  return bytes;
}

// One build or catch-up. The cache's mutex guards the fields that are neither const nor atomic.
struct Task {
  // Catches `held` up if it is large enough, and otherwise builds a graph.
  Task(Snapshot snapshot, const Comparison& comparison, size_t wanted, const GraphPtr& held)
      : snapshot(std::move(snapshot)),
        comparison(comparison),
        base(held != nullptr && held->s() >= wanted ? held : nullptr),
        s(base != nullptr ? base->s() : wanted) {}

  const Snapshot snapshot;
  const Comparison comparison;
  const GraphPtr base;
  const size_t s;
  std::atomic<bool> evicted = false;
  std::atomic<size_t> done = 0;
  std::atomic<size_t> total = 0;
  size_t reserved_bytes = 0;
  bool finished = false;
  absl::StatusOr<ObtainedGraph> result;

  size_t BytesNeeded() const {
    const size_t after = Graph::MemoryBytes(snapshot.size(), s);
    const size_t before = base == nullptr ? 0 : Graph::MemoryBytes(base->snapshot().size(), s);
    return after - std::min(after, before);
  }

  absl::StatusOr<ObtainedGraph> Run(Scheduler& scheduler) {
    const Interruption interruption = [&] { return evicted ? Evicted() : absl::OkStatus(); };
    const Progress progress = [&](size_t now, size_t of) {
      total = of;
      done = now;
    };
    ObtainedGraph made;
    WK_RETURN_IF_ERROR(scheduler.Run(interruption, [&](Job& job) -> absl::Status {
      WK_ASSIGN_OR_RETURN(made.graph,
                          base == nullptr
                              ? Graph::Build(snapshot, comparison, s, progress, made.stats, job)
                              : base->CatchUp(snapshot, progress, made.stats, job));
      return absl::OkStatus();
    }));
    return made;
  }
};

struct Entry {
  Comparison comparison;
  GraphPtr graph;              // Null until the first build ends.
  std::shared_ptr<Task> task;  // Null unless one is under way.
  uint64_t uses = 0;
  std::chrono::steady_clock::time_point last_used;
};

}  // namespace

// Builds hold it too, so it may outlive the cache by as long as they take to stop.
class GraphCache::State : public std::enable_shared_from_this<State> {
 public:
  State(Scheduler& scheduler, MakeRoom make_room)
      : scheduler_(scheduler), make_room_(std::move(make_room)) {}

  void EvictAll() {
    const std::lock_guard lock(mutex_);
    while (!entries_.empty()) Drop(entries_.begin());
  }

  absl::StatusOr<ObtainedGraph> Obtain(const Snapshot& snapshot, const Comparison& comparison,
                                       size_t s, const Progress& progress, Job& job) {
    while (true) {
      std::unique_lock lock(mutex_);
      Entry& entry = Use(comparison);
      if (Serves(entry.graph, snapshot, s)) return ObtainedGraph{entry.graph};
      const bool ours = entry.task == nullptr;
      if (ours) entry.task = std::make_shared<Task>(snapshot, comparison, s, entry.graph);
      const std::shared_ptr<Task> task = entry.task;
      lock.unlock();

      if (ours) Start(task);
      WK_RETURN_IF_ERROR(Await(*task, progress, job));
      if (ours) return task->result;
      if (task->evicted) return Evicted();
      if (task->result.ok() && Serves(task->result->graph, snapshot, s)) {
        return ObtainedGraph{task->result->graph};
      }
    }
  }

  GraphPtr FindReady(const Snapshot& snapshot, const Comparison& comparison, size_t s) {
    const std::lock_guard lock(mutex_);
    const auto entry = Find(comparison);
    if (entry == entries_.end() || !Serves(entry->graph, snapshot, s)) return nullptr;
    return Use(comparison).graph;
  }

  std::vector<GraphInfo> List(const Snapshot& current) {
    const std::lock_guard lock(mutex_);
    std::vector<GraphInfo> infos;
    for (const Entry& entry : entries_) {
      GraphInfo& info = infos.emplace_back(GraphInfo{
          .comparison = entry.comparison, .uses = entry.uses, .last_used = entry.last_used});
      if (entry.graph != nullptr) {
        info.s = entry.graph->s();
        info.series_count = entry.graph->snapshot().size();
        info.memory_bytes = Graph::MemoryBytes(info.series_count, info.s) +
                            BytesOnlyIn(entry.graph->snapshot(), current);
      }
      if (entry.task != nullptr) {
        info.s = entry.task->s;
        info.series_count = entry.task->snapshot.size();
        info.memory_bytes += entry.task->reserved_bytes;
        info.building = true;
        info.done = entry.task->done;
        info.total = entry.task->total;
      }
    }
    return infos;
  }

  bool Evict(const Comparison& comparison) {
    const std::lock_guard lock(mutex_);
    const auto entry = Find(comparison);
    if (entry == entries_.end()) return false;
    Drop(entry);
    return true;
  }

 private:
  using Position = std::vector<Entry>::iterator;

  // Find, Drop, Use and TrimToLimit need the mutex held.
  Position Find(const Comparison& comparison) {
    return std::ranges::find_if(
        entries_, [&](const Entry& entry) { return Equivalent(entry.comparison, comparison); });
  }

  void Drop(Position entry) {
    if (entry->task != nullptr) entry->task->evicted = true;
    entries_.erase(entry);
  }

  // The entry for `comparison`, made if need be and marked as the one used last.
  Entry& Use(const Comparison& comparison) {
    if (const auto found = Find(comparison); found != entries_.end()) {
      std::rotate(found, found + 1, entries_.end());
    } else {
      entries_.push_back({comparison});
    }
    Entry& entry = entries_.back();
    ++entry.uses;
    entry.last_used = std::chrono::steady_clock::now();
    return entry;
  }

  // Builds under way are spared: somebody is waiting for each.
  void TrimToLimit() {
    const auto idle = [](const Entry& entry) { return entry.task == nullptr; };
    while (static_cast<size_t>(std::ranges::count_if(entries_, idle)) > kMaxGraphs) {
      Drop(std::ranges::find_if(entries_, idle));
    }
  }

  void Start(const std::shared_ptr<Task>& task) {
    const size_t bytes = task->BytesNeeded();
    const absl::Status room = make_room_ && bytes > 0 ? make_room_(bytes) : absl::OkStatus();
    const std::lock_guard lock(mutex_);
    if (!room.ok()) return Finish(*task, room);
    task->reserved_bytes = bytes;
    scheduler_.Spawn([self = shared_from_this(), task] {
      absl::StatusOr<ObtainedGraph> result = task->Run(self->scheduler_);
      const std::lock_guard finishing(self->mutex_);
      self->Finish(*task, std::move(result));
    });
  }

  // Needs the mutex held.
  void Finish(Task& task, absl::StatusOr<ObtainedGraph> result) {
    if (!task.evicted) {
      const auto entry = Find(task.comparison);
      if (result.ok()) entry->graph = result->graph;
      entry->task = nullptr;
      if (entry->graph == nullptr) entries_.erase(entry);
      TrimToLimit();
    }
    task.result = std::move(result);
    task.finished = true;
    changed_.notify_all();
  }

  absl::Status Await(const Task& task, const Progress& progress, Job& job) {
    while (true) {
      bool finished = false;
      job.Block([&] {
        std::unique_lock lock(mutex_);
        finished = changed_.wait_for(lock, kPollInterval, [&] { return task.finished; });
      });
      if (finished) return absl::OkStatus();
      WK_RETURN_IF_ERROR(job.Poll());
      if (progress && task.total > 0) progress(task.done, task.total);
    }
  }

  Scheduler& scheduler_;
  const MakeRoom make_room_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Entry> entries_;  // The longest unused first.
};

GraphCache::GraphCache(Scheduler& scheduler, MakeRoom make_room)
    : state_(std::make_shared<State>(scheduler, std::move(make_room))) {}

GraphCache::~GraphCache() { state_->EvictAll(); }

absl::StatusOr<ObtainedGraph> GraphCache::Obtain(const Snapshot& snapshot,
                                                 const Comparison& comparison, size_t s,
                                                 const Progress& progress, Job& job) {
  WK_RETURN_IF_ERROR(ValidateNeighborhoodSize(s, snapshot.size()));
  return state_->Obtain(snapshot, comparison, s, progress, job);
}

GraphPtr GraphCache::FindReady(const Snapshot& snapshot, const Comparison& comparison, size_t s) {
  return state_->FindReady(snapshot, comparison, s);
}

std::vector<GraphInfo> GraphCache::List(const Snapshot& current) const {
  return state_->List(current);
}

bool GraphCache::Evict(const Comparison& comparison) { return state_->Evict(comparison); }

}  // namespace warpkin::core
