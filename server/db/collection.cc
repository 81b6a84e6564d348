#include "server/db/collection.h"

#include <utility>

namespace warpkin::server::db {

Collection::Collection(std::string name, Version first, core::Scheduler& scheduler,
                       MemoryBudget& budget)
    : name_(std::move(name)),
      budget_(budget),
      share_(budget, MemoryBudget::Use::kData),
      // The share may lapse at once: the budget sees a build under way through ListGraphs.
      graphs_(scheduler, [&budget](size_t bytes) {
        return MemoryBudget::Share(budget, MemoryBudget::Use::kData).Resize(bytes);
      }) {
  Publish(std::move(first));
}

Collection::~Collection() { budget_.RemoveGraphs(graphs_); }

VersionPtr Collection::Current() const {
  const core::MutexLock lock(mutex_);
  return current_;
}

CollectionInfo Collection::Describe() const {
  const VersionPtr version = Current();
  CollectionInfo info{.name = name_,
                      .kind = version->kind(),
                      .settings = version->settings(),
                      .size = version->size(),
                      .points = version->points,
                      .memory_bytes = version->MemoryBytes(),
                      .graphs = ListGraphs()};
  if (stands_for_) {
    info.size = stands_for_->size;
    info.points = stands_for_->points;
    info.memory_bytes = stands_for_->EstimateBytes();
  }
  const core::MutexLock lock(mutex_);
  info.totals = totals_;
  return info;
}

void Collection::Publish(Version next) {
  changes_.Record(Current().get(), next);
  share_.Set(next.MemoryBytes());
  // Declared before the lock, so that readers do not wait while the old version is freed.
  VersionPtr version = std::make_shared<const Version>(std::move(next));
  const core::MutexLock lock(mutex_);
  current_.swap(version);
}

core::GraphCache& Collection::Graphs() {
  const auto list = [this] { return ListGraphs(); };
  absl::call_once(graphs_counted_, [&] { budget_.AddGraphs(graphs_, list); });
  return graphs_;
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
