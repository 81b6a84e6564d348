#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/db/cluster/cluster.h"

// What goes to every node of a cluster, replicas included: reports, and dropping graphs.
namespace warpkin::server::db {

struct NodeStatus {
  std::string address;
  ShardNumber shard;
  absl::StatusOr<NodeReport> report;  // The node is live if there is one.
};

struct ClusterStatus {
  std::vector<NodeStatus> nodes;  // By number of shards, shard and address.
  // The shards of this node's set that have no live node. Empty if any set is whole.
  std::vector<ShardNumber> missing;
};

// Asks every node in the store's table.
ClusterStatus AskNodes(const Context& context, const Cluster& cluster);

// This node's own report. It first catches up with the collections, of whose heads it takes only
// the names and versions.
NodeReport ReportOn(const Context& context, const Cluster& cluster,
                    std::span<const CollectionHead> collections);

// The settings and sizes are those of `heads`. Memory, graphs and totals are summed over the nodes
// that answer, the memory for one replica of each shard.
std::vector<CollectionInfo> DescribeOverShards(const Context& context, const Cluster& cluster,
                                               std::span<const CollectionHead> heads);

// Drops this node's graph under `comparison`, or without one all its graphs of the collection, and
// returns how many that was.
size_t DropOwnGraphs(const Context& context, const std::string& name,
                     const std::optional<core::Comparison>& comparison);

// The same on every node that answers. It returns the most that one has dropped.
size_t DropGraphsOverShards(const Context& context, const Cluster& cluster,
                            const CollectionHead& head,
                            const std::optional<core::Comparison>& comparison);

}  // namespace warpkin::server::db
