#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "warpkin/settings.h"

namespace warpkin {

// One node of a cluster, as it has just answered.
struct NodeStatus {
  std::string address;
  std::string shard;    // Such as "0/2".
  bool live = false;    // If it is not, the numbers are 0.
  std::string trouble;  // Why it is not live, or cannot keep up with the store.
  double lag_seconds = 0;
  int64_t lagging_collections = 0;
  uint64_t memory_bytes = 0;
  uint64_t memory_budget_bytes = 0;
};

struct ServerStatus {
  std::string version;
  int threads = 0;
  int collection_count = 0;
  uint64_t memory_bytes = 0;
  uint64_t memory_budget_bytes = 0;
  double uptime_seconds = 0;
  bool read_only = false;         // Whether this client's key allows reading only.
  std::string vector_target;      // The vector instructions that the engine uses, such as "AVX2".
  std::vector<NodeStatus> nodes;  // Empty unless the server is a node of a cluster.
  // The shards without a live node, unless some set of shards is whole. Searches then fail.
  std::vector<std::string> missing_shards;
};

enum class CollectionKind : uint8_t { kSeries, kRecordings };

// A neighbour graph held in the server's memory. It serves every s up to its own.
struct Graph {
  Comparison comparison;
  int s = 0;
  uint64_t memory_bytes = 0;
  std::optional<Progress> building;  // While it is being built or brought up to date.
};

struct Collection {
  std::string name;
  CollectionKind kind = CollectionKind::kSeries;
  Settings settings;
  int64_t series_count = 0;   // Series or recordings.
  int64_t point_count = 0;    // Without expired points.
  uint64_t memory_bytes = 0;  // Without the graphs.
  std::vector<Graph> graphs;
  uint64_t query_count = 0;  // Since the server started; `totals` sums their reports.
  Report totals;
  int64_t expired_point_count = 0;
};

struct RestoreOptions {
  std::string only;       // The one collection to take from the backup; empty for all.
  std::string rename_to;  // Another name for that one.
  bool replace = false;   // Overwrite collections of the same names.
};

struct WriteOptions {
  bool create = false;   // Create the collection with `settings` if it is missing.
  Settings settings;     // What is set here must agree with an existing collection.
  bool replace = false;  // Replace what is stored under the same id with other content.
};

struct WriteResult {
  Collection collection;
  bool created = false;
  // Each series that was sent counts in one of these three.
  int64_t added = 0;
  int64_t replaced = 0;
  int64_t unchanged = 0;
  int64_t resampled = 0;  // Series that are compared at another length than their own.
};

}  // namespace warpkin
