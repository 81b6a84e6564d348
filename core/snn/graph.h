#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "core/base/scheduler.h"
#include "core/cascade/search_stats.h"
#include "core/index/snapshot.h"
#include "core/snn/corpus.h"
#include "core/snn/cow_table.h"

namespace warpkin::core {

class Graph;
using GraphPtr = std::shared_ptr<const Graph>;

// A graph's number for a series.
using NodeId = uint32_t;

struct Neighbor {
  NodeId node = 0;
  double distance = 0;
};

// A node that has another as its neighbour, and at which place in its list.
struct ReverseNeighbor {
  NodeId node = 0;
  uint32_t rank = 0;
};

// The exact neighbourhoods of every series of one snapshot. Immutable and thread-safe.
//
// If the snapshot is one shard of a `whole` collection, the neighbours come from all of it. Those
// on other shards are stand-ins: nodes that have an id and a reverse list, but no list or values.
class Graph {
 public:
  // Both add the searches that they run to `stats`.
  static absl::StatusOr<GraphPtr> Build(const Snapshot& snapshot, const Comparison& comparison,
                                        size_t s, const Progress& progress, SearchStats& stats,
                                        Job& job, const WholeCollection* whole = nullptr);

  // What Build gives for another snapshot of the same collection, at a cost that follows their
  // difference. The result shares the lists that did not change.
  absl::StatusOr<GraphPtr> CatchUp(const Snapshot& next, const Progress& progress,
                                   SearchStats& stats, Job& job,
                                   const WholeCollection* whole = nullptr) const;

  const Snapshot& snapshot() const { return snapshot_; }
  const Comparison& comparison() const { return comparison_; }
  size_t s() const { return s_; }  // The largest neighbourhood that it serves.
  bool is_shard() const { return stand_ins_.size() > 0; }
  // Of the whole collection's version. Without shards, it is the default.
  const WholeCollection::Stamp& stamp() const { return stamp_; }

  // Refuses a request that this graph cannot answer.
  absl::Status CheckServes(const Comparison& comparison, size_t s) const;

  // Node ids are below this; those of removed series are unused.
  size_t node_limit() const { return nodes_.size(); }
  // `series` must be in the snapshot.
  NodeId NodeOf(const Series& series) const { return ids_[BucketOf(series)].at(&series); }
  // Slower, but finds stand-ins too.
  std::optional<NodeId> Find(std::string_view id) const;
  const Series& series(NodeId node) const { return *nodes_[node].series; }

  // The node itself and then its nearest others. The first s make its neighbourhood of size s.
  std::span<const Neighbor> neighbors(NodeId node) const { return nodes_[node].neighbors; }
  // The reverse list, in no particular order.
  std::span<const ReverseNeighbor> reverse_neighbors(NodeId node) const {
    return reverse_neighbors_[node];
  }

  // About how much memory a graph takes.
  static size_t MemoryBytes(size_t series_count, size_t s, size_t stand_ins = 0);
  size_t MemoryBytes() const { return MemoryBytes(snapshot_.size(), s_, stand_in_count_); }

 private:
  friend class GraphEditor;

  struct Node {
    const Series* series = nullptr;  // Null while the id is unused.
    std::vector<Neighbor> neighbors;
  };

  struct StandIn {
    NodeId node = 0;
    SeriesPtr series;  // Holds the id that is its key.
  };

  static constexpr size_t kIdBuckets = 256;
  static size_t BucketOf(const Series& series);
  static size_t BucketOf(std::string_view id);

  Graph(Snapshot snapshot, const Comparison& comparison, size_t s);

  Snapshot snapshot_;
  Comparison comparison_;
  size_t s_;
  WholeCollection::Stamp stamp_;
  CowTable<Node> nodes_;
  CowTable<std::vector<ReverseNeighbor>> reverse_neighbors_;
  CowTable<absl::flat_hash_map<const Series*, NodeId>> ids_;  // In buckets: an edit copies one.
  CowTable<absl::flat_hash_map<std::string_view, StandIn>> stand_ins_;  // Likewise, in a shard.
  size_t stand_in_count_ = 0;
  std::vector<NodeId> unused_;
};

}  // namespace warpkin::core
