#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <variant>
#include <vector>

#include "core/cascade/search_stats.h"
#include "core/index/recording_set.h"
#include "core/index/snapshot.h"
#include "core/snn/graph_cache.h"
#include "server/db/memory_budget.h"
#include "server/store/store.h"

namespace warpkin::server {

// What a collection holds at one moment. Immutable once published.
struct Version {
  static Version Empty(StoredKind kind, const core::Settings& settings);

  StoredKind kind() const;
  const core::Settings& settings() const;
  size_t size() const;
  size_t MemoryBytes() const;

  // The same content with `names` for its channels, unless they are empty or it has names already.
  // INVALID_ARGUMENT if it has another number of channels.
  absl::StatusOr<Version> WithChannelNames(const core::ChannelNames& names) const;

  // Each needs its kind.
  const core::Snapshot& series() const { return std::get<core::Snapshot>(content); }
  const core::RecordingSet& recordings() const { return std::get<core::RecordingSet>(content); }

  std::variant<core::Snapshot, core::RecordingSet> content;
  int64_t points = 0;  // The lengths as written, summed.
};

using VersionPtr = std::shared_ptr<const Version>;

// The searches of a collection since the server started.
struct Totals {
  uint64_t queries = 0;
  core::SearchStats report;
  double seconds = 0;
};

// A collection's latest version, its graphs and its totals. Thread-safe.
class Collection {
 public:
  Collection(std::string name, Version first, core::Scheduler& scheduler, MemoryBudget& budget);
  ~Collection();

  const std::string& name() const { return name_; }

  VersionPtr Current() const;

  // Writers must take turns.
  void Publish(Version next);

  // For a collection of series. From the first call on, its graphs count against the budget.
  core::GraphCache& Graphs();
  std::vector<core::GraphInfo> ListGraphs() const;

  void Count(const Totals& more);
  Totals totals() const;

 private:
  const std::string name_;
  MemoryBudget& budget_;
  MemoryBudget::Share share_;
  mutable std::mutex mutex_;
  VersionPtr current_;
  Totals totals_;
  std::once_flag watched_;
  core::GraphCache graphs_;
};

using CollectionPtr = std::shared_ptr<Collection>;

}  // namespace warpkin::server
