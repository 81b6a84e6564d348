#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/base/call_once.h"
#include "absl/base/thread_annotations.h"
#include "core/base/mutex.h"
#include "core/snn/graph_cache.h"
#include "server/db/change_log.h"
#include "server/db/collection_info.h"
#include "server/db/memory_budget.h"
#include "server/db/version.h"
#include "server/store/cluster_types.h"

namespace warpkin::server::db {

// A collection's latest version, its graphs and its totals. Thread-safe.
class Collection {
 public:
  Collection(std::string name, Version first, core::Scheduler& scheduler, MemoryBudget& budget);
  ~Collection();

  const std::string& name() const { return name_; }
  VersionPtr Current() const;
  CollectionInfo Describe() const;

  // Writers must take turns.
  void Publish(Version next);

  // For one without content that stands for a collection spread over shards: Describe then gives
  // the head's counts. Call it before the collection is shared.
  void StandFor(const CollectionHead& head) { stands_for_ = head; }

  // For a collection of series. From the first call on, its graphs count against the budget.
  core::GraphCache& Graphs();

  // For a collection of recordings.
  ChangeLog& changes() { return changes_; }

  // After a compaction, CatchUpGraphs starts to bring the graphs to the latest version, so that
  // they keep no older segment alive. Otherwise it does nothing.
  void NoteCompaction() { graphs_behind_ = true; }
  void CatchUpGraphs();

  void AddToTotals(const Totals& more);

 private:
  std::vector<core::GraphInfo> ListGraphs() const;

  const std::string name_;
  MemoryBudget& budget_;
  MemoryBudget::Share share_;
  MemoryBudget::Share dead_share_;
  std::optional<CollectionHead> stands_for_;
  mutable core::Mutex mutex_;
  VersionPtr current_ ABSL_GUARDED_BY(mutex_);
  Totals totals_ ABSL_GUARDED_BY(mutex_);
  ChangeLog changes_;
  std::atomic<bool> graphs_behind_ = false;
  absl::once_flag graphs_counted_;
  core::GraphCache graphs_;
};

using CollectionPtr = std::shared_ptr<Collection>;

}  // namespace warpkin::server::db
