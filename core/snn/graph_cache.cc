#include "core/snn/graph_cache.h"

#include <algorithm>
#include <atomic>
#include <optional>
#include <thread>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "core/base/mutex.h"
#include "core/index/segment.h"
#include "core/snn/distance.h"

namespace warpkin::core {
namespace {

// A waiter takes a compute slot from the build each time that it looks up.
constexpr std::chrono::milliseconds kPollInterval(25);

absl::Status Evicted() {
  return absl::AbortedError("the neighbour graph was dropped or evicted while it was being built");
}

absl::Status TooManyBuilds() {
  return absl::ResourceExhaustedError(
      absl::StrCat(GraphCache::kMaxBuilds,
                   " neighbour graphs are being built, which is the limit; "
                   "wait for one to finish, or drop one"));
}

bool SameVersion(const Snapshot& a, const Snapshot& b) {
  return std::ranges::equal(a.segments(), b.segments(), [](const auto& x, const auto& y) {
    return x.segment == y.segment && x.live == y.live;
  });
}

bool Serves(const GraphPtr& graph, const Snapshot& snapshot, const WholeCollectionPtr& whole,
            size_t s) {
  if (graph == nullptr || graph->s() < s) return false;
  return whole ? graph->stamp() == whole->stamp() : SameVersion(graph->snapshot(), snapshot);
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

// One build or catch-up, which any number of callers may wait for. Thread-safe.
class Task {
 public:
  // Catches `held` up if it is large enough, and otherwise builds a graph.
  Task(Snapshot snapshot, WholeCollectionPtr whole, const Comparison& comparison, size_t wanted,
       const GraphPtr& held)
      : snapshot(std::move(snapshot)),
        whole(std::move(whole)),
        comparison(comparison),
        base(held != nullptr && held->s() >= wanted ? held : nullptr),
        s(base != nullptr ? base->s() : wanted) {}

  const Snapshot snapshot;
  const WholeCollectionPtr whole;
  const Comparison comparison;
  const GraphPtr base;
  const size_t s;
  bool unasked = false;  // Whether no caller started it. Set before it starts.
  std::atomic<bool> evicted = false;
  std::atomic<int> waiters = 0;
  std::atomic<size_t> done = 0;
  std::atomic<size_t> total = 0;
  std::atomic<size_t> reserved_bytes = 0;

  size_t BytesNeeded() const {
    const size_t own = snapshot.size();
    const size_t stand_ins = whole ? std::min(own * s, std::max(whole->size(), own) - own) : 0;
    const size_t after = Graph::MemoryBytes(own, s, stand_ins);
    const size_t before = base == nullptr ? 0 : base->MemoryBytes();
    return after - std::min(after, before);
  }

  absl::StatusOr<ObtainedGraph> Run(Scheduler& scheduler, BackgroundWork::Ticket& ticket) {
    const Interruption interruption = [&] { return evicted ? Evicted() : absl::OkStatus(); };
    const auto may_go_on = [&] { return waiters > 0 || evicted || ticket.TakeTurn(); };
    ObtainedGraph made;
    WK_RETURN_IF_ERROR(scheduler.Run(interruption, [&](Job& job) -> absl::Status {
      // A graph reports on this thread and between its searches, when no other thread helps it.
      const Progress progress = [&](size_t now, size_t of) {
        total = of;
        done = now;
        if (may_go_on()) return;
        job.Block([&] {
          while (!may_go_on()) std::this_thread::sleep_for(kPollInterval);
        });
      };
      if (base == nullptr) {
        WK_ASSIGN_OR_RETURN(made.graph, Graph::Build(snapshot, comparison, s, progress, made.stats,
                                                     job, whole.get()));
      } else {
        WK_ASSIGN_OR_RETURN(made.graph,
                            base->CatchUp(snapshot, progress, made.stats, job, whole.get()));
      }
      return absl::OkStatus();
    }));
    return made;
  }

  // Wakes the callers that wait.
  void SetResult(absl::StatusOr<ObtainedGraph> result) {
    const MutexLock lock(mutex_);
    result_ = std::move(result);
    finished_.SignalAll();
  }

  // The result, unless it takes longer than kPollInterval.
  std::optional<absl::StatusOr<ObtainedGraph>> WaitBriefly() {
    const MutexLock lock(mutex_);
    if (!result_) finished_.WaitFor(mutex_, kPollInterval);
    return result_;
  }

 private:
  Mutex mutex_;
  CondVar finished_;
  std::optional<absl::StatusOr<ObtainedGraph>> result_ ABSL_GUARDED_BY(mutex_);
};

// Waits for a task without the job's compute slot. Sets `result` to the task's, and fails only if
// the job is interrupted first.
absl::Status Await(Task& task, const Progress& progress, absl::StatusOr<ObtainedGraph>& result,
                   Job& job) {
  while (true) {
    std::optional<absl::StatusOr<ObtainedGraph>> finished;
    job.Block([&] { finished = task.WaitBriefly(); });
    if (finished) {
      result = *std::move(finished);
      return absl::OkStatus();
    }
    WK_RETURN_IF_ERROR(job.Poll());
    if (progress && task.total > 0) progress(task.done, task.total);
  }
}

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

  size_t EvictAll() {
    std::vector<Entry>
        dropped;  // Declared before the lock, so that nobody waits while it is freed.
    const MutexLock lock(mutex_);
    while (!entries_.empty()) dropped.push_back(Drop(entries_.begin()));
    return dropped.size();
  }

  absl::StatusOr<ObtainedGraph> Obtain(const Snapshot& snapshot, const Comparison& comparison,
                                       size_t s, const Progress& progress, Job& job,
                                       const WholeCollectionPtr& whole) {
    while (true) {
      std::shared_ptr<Task> task;
      bool ours = false;
      {
        const MutexLock lock(mutex_);
        Entry& entry = Use(comparison);
        if (Serves(entry.graph, snapshot, whole, s)) return ObtainedGraph{.graph = entry.graph};
        ours = entry.task == nullptr;
        if (ours) entry.task = std::make_shared<Task>(snapshot, whole, comparison, s, entry.graph);
        task = entry.task;
      }
      ++task->waiters;
      const absl::Cleanup leave = [&] { --task->waiters; };
      if (ours) Start(task);
      absl::StatusOr<ObtainedGraph> result;
      WK_RETURN_IF_ERROR(Await(*task, progress, result, job));
      if (ours) return result;
      // Another caller's task may have failed, or have been for another snapshot or a smaller s.
      if (task->evicted) return Evicted();
      if (result.ok() && Serves(result->graph, snapshot, whole, s)) {
        return ObtainedGraph{.graph = result->graph};
      }
    }
  }

  bool CatchUp(const Snapshot& snapshot) {
    if (snapshot.size() == 0) return true;
    bool all = true;
    std::vector<std::shared_ptr<Task>> tasks;
    {
      const MutexLock lock(mutex_);
      for (Entry& entry : entries_) {
        if (entry.task != nullptr && !SameVersion(entry.task->snapshot, snapshot)) all = false;
        if (entry.task != nullptr || SameVersion(entry.graph->snapshot(), snapshot)) continue;
        if (entry.graph->is_shard()) continue;
        entry.task = std::make_shared<Task>(snapshot, nullptr, entry.comparison, 1, entry.graph);
        entry.task->unasked = true;
        tasks.push_back(entry.task);
      }
    }
    for (const std::shared_ptr<Task>& task : tasks) Start(task);
    return all;
  }

  GraphPtr FindReady(const Snapshot& snapshot, const Comparison& comparison, size_t s,
                     const WholeCollectionPtr& whole) {
    const MutexLock lock(mutex_);
    const auto entry = Find(comparison);
    if (entry == entries_.end() || !Serves(entry->graph, snapshot, whole, s)) return nullptr;
    return Use(comparison).graph;
  }

  std::vector<GraphInfo> List(const Snapshot& current) {
    const MutexLock lock(mutex_);
    std::vector<GraphInfo> infos;
    for (const Entry& entry : entries_) {
      GraphInfo& info = infos.emplace_back(GraphInfo{
          .comparison = entry.comparison, .uses = entry.uses, .last_used = entry.last_used});
      if (entry.graph != nullptr) {
        info.s = entry.graph->s();
        info.series_count = entry.graph->snapshot().size();
        info.memory_bytes =
            entry.graph->MemoryBytes() + BytesOnlyIn(entry.graph->snapshot(), current);
      }
      if (entry.task != nullptr) {
        info.s = entry.task->s;
        info.series_count = entry.task->snapshot.size();
        info.memory_bytes += entry.task->reserved_bytes;
        info.building = !entry.task->unasked || entry.task->waiters > 0;
        info.done = entry.task->done;
        info.total = entry.task->total;
      }
    }
    return infos;
  }

  bool Evict(const Comparison& comparison) {
    Entry dropped;  // As in EvictAll.
    const MutexLock lock(mutex_);
    const auto entry = Find(comparison);
    if (entry == entries_.end()) return false;
    dropped = Drop(entry);
    return true;
  }

 private:
  using Position = std::vector<Entry>::iterator;

  Position Find(const Comparison& comparison) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return std::ranges::find_if(
        entries_, [&](const Entry& entry) { return Equivalent(entry.comparison, comparison); });
  }

  Entry Drop(Position entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (entry->task != nullptr) entry->task->evicted = true;
    Entry dropped = std::move(*entry);
    entries_.erase(entry);
    return dropped;
  }

  // The entry for `comparison`, made if need be and marked as the one used last.
  Entry& Use(const Comparison& comparison) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (const auto found = Find(comparison); found != entries_.end()) {
      std::rotate(found, found + 1, entries_.end());
    } else {
      entries_.push_back({.comparison = comparison});
    }
    Entry& entry = entries_.back();
    ++entry.uses;
    entry.last_used = std::chrono::steady_clock::now();
    return entry;
  }

  // Builds under way are spared.
  void TrimToLimit() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    const auto idle = [](const Entry& entry) { return entry.task == nullptr; };
    while (static_cast<size_t>(std::ranges::count_if(entries_, idle)) > kMaxGraphs) {
      Drop(std::ranges::find_if(entries_, idle));
    }
  }

  void Start(const std::shared_ptr<Task>& task) {
    auto ticket = std::make_shared<BackgroundWork::Ticket>(scheduler_.background());
    if (task->base == nullptr && ticket->others() >= kMaxBuilds) {
      return Finish(*task, TooManyBuilds());
    }
    const size_t bytes = task->BytesNeeded();
    const absl::Status room = make_room_ && bytes > 0 ? make_room_(bytes) : absl::OkStatus();
    if (!room.ok()) return Finish(*task, room);
    task->reserved_bytes = bytes;
    scheduler_.Spawn([self = shared_from_this(), task, ticket = std::move(ticket)]() mutable {
      absl::StatusOr<ObtainedGraph> result = task->Run(self->scheduler_, *ticket);
      ticket.reset();  // A caller that wakes may start another build at once.
      self->Finish(*task, std::move(result));
    });
  }

  void Finish(Task& task, absl::StatusOr<ObtainedGraph> result) {
    const MutexLock lock(mutex_);
    if (!task.evicted) {
      const auto entry = Find(task.comparison);
      if (result.ok()) entry->graph = result->graph;
      entry->task = nullptr;
      if (entry->graph == nullptr) entries_.erase(entry);
      TrimToLimit();
    }
    task.SetResult(std::move(result));
  }

  Scheduler& scheduler_;
  const MakeRoom make_room_;
  Mutex mutex_;
  std::vector<Entry> entries_ ABSL_GUARDED_BY(mutex_);  // The longest unused first.
};

GraphCache::GraphCache(Scheduler& scheduler, MakeRoom make_room)
    : state_(std::make_shared<State>(scheduler, std::move(make_room))) {}

GraphCache::~GraphCache() { state_->EvictAll(); }

absl::StatusOr<ObtainedGraph> GraphCache::Obtain(const Snapshot& snapshot,
                                                 const Comparison& comparison, size_t s,
                                                 const Progress& progress, Job& job,
                                                 const WholeCollectionPtr& whole) {
  WK_RETURN_IF_ERROR(ValidateNeighborhoodSize(s, whole ? whole->size() : snapshot.size()));
  return state_->Obtain(snapshot, comparison, s, progress, job, whole);
}

bool GraphCache::CatchUp(const Snapshot& snapshot) { return state_->CatchUp(snapshot); }

GraphPtr GraphCache::FindReady(const Snapshot& snapshot, const Comparison& comparison, size_t s,
                               const WholeCollectionPtr& whole) {
  return state_->FindReady(snapshot, comparison, s, whole);
}

std::vector<GraphInfo> GraphCache::List(const Snapshot& current) const {
  return state_->List(current);
}

bool GraphCache::Evict(const Comparison& comparison) { return state_->Evict(comparison); }

size_t GraphCache::EvictAll() { return state_->EvictAll(); }

}  // namespace warpkin::core
