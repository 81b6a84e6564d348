#include "server/db/collection.h"

#include <utility>

#include "core/index/preparation.h"

namespace warpkin::server::db {

Collection::Collection(std::string name, Version first, core::Scheduler& scheduler,
                       MemoryBudget& budget)
    : name_(std::move(name)),
      budget_(budget),
      share_(budget, MemoryBudget::Use::kData),
      dead_share_(budget, MemoryBudget::Use::kDead),
      // The share may lapse: from then on the budget sees the build among the graphs.
      graphs_(scheduler, [this](size_t bytes) {
        MemoryBudget::Share share(budget_, MemoryBudget::Use::kData);
        absl::Status status = share.Resize(bytes);
        if (status.ok()) budget_.RecountGraphs(graphs_, bytes);
        return status;
      }) {
  Publish(std::move(first));
}

Collection::~Collection() { budget_.RemoveGraphs(graphs_); }

VersionPtr Collection::Current() const {
  const core::MutexLock lock(mutex_);
  return current_;
}

CollectionInfo Collection::Describe() const {
  if (stands_for_) return CollectionInfo::Of(*stands_for_);
  const VersionPtr version = Current();
  CollectionInfo info{.name = name_,
                      .kind = version->kind(),
                      .settings = version->settings(),
                      .size = version->size(),
                      .points = version->points,
                      .memory_bytes = version->MemoryBytes(),
                      .graphs = ListGraphs()};
  if (info.kind == CollectionKind::kRecordings) {
    info.expired_points = version->recordings().recordings().totals().expired_points;
  }
  const core::MutexLock lock(mutex_);
  info.totals = totals_;
  return info;
}

void Collection::Publish(Version next) {
  changes_.Record(Current().get(), next);
  const size_t dead_bytes = next.kind() == CollectionKind::kSeries ? next.series().DeadBytes() : 0;
  share_.Set(next.MemoryBytes() - dead_bytes);
  dead_share_.Set(dead_bytes);
  // Outlives the lock, so that readers do not wait while the old version is freed.
  VersionPtr version = std::make_shared<const Version>(std::move(next));
  {
    const core::MutexLock lock(mutex_);
    current_.swap(version);
  }
  if (version && !core::PrepareAlike(version->settings(), Current()->settings())) {
    // A graph under way serves the reads that began before, and is built anew for the next.
    for (const core::GraphInfo& graph : ListGraphs()) {
      if (!graph.building) graphs_.Evict(graph.comparison);
    }
  }
  budget_.RecountGraphs(graphs_);
}

core::GraphCache& Collection::Graphs() {
  const auto list = [this] { return ListGraphs(); };
  absl::call_once(graphs_counted_, [&] { budget_.AddGraphs(graphs_, list); });
  return graphs_;
}

void Collection::CatchUpGraphs() {
  if (!graphs_behind_.exchange(false)) return;
  if (!graphs_.CatchUp(Current()->series())) graphs_behind_ = true;
}

void Collection::AddToTotals(const Totals& more) {
  const core::MutexLock lock(mutex_);
  totals_.queries += more.queries;
  totals_.stats += more.stats;
  totals_.seconds += more.seconds;
}

std::vector<core::GraphInfo> Collection::ListGraphs() const {
  const VersionPtr version = Current();
  if (version->kind() != CollectionKind::kSeries) return {};
  return graphs_.List(version->series());
}

}  // namespace warpkin::server::db
