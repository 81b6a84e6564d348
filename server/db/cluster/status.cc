#include "server/db/cluster/status.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "server/db/catalog.h"
#include "server/db/cluster/side_by_side.h"

namespace warpkin::server::db {
namespace {

std::vector<NodeStatus> AskEach(const Context& context, const Cluster& cluster,
                                const std::vector<Member>& members,
                                std::span<const CollectionHead> collections) {
  std::vector<NodeStatus> nodes(members.size());
  SideBySide(members.size(), [&](size_t i) {
    const Member& member = members[i];
    nodes[i] = {member.address, member.shard,
                member.standing == Member::Standing::kSelf
                    ? ReportOn(context, cluster, collections)
                    : cluster.peers().Report(context, member, collections)};
  });
  return nodes;
}

std::vector<ShardNumber> MissingShards(const std::vector<NodeStatus>& nodes, int own_count) {
  std::map<int, std::set<int>> live;
  for (const NodeStatus& node : nodes) {
    if (node.report.ok()) live[node.shard.count].insert(node.shard.index);
  }
  std::vector<ShardNumber> missing;
  for (const auto& [count, indexes] : live) {
    if (std::ssize(indexes) == count) return missing;
  }
  for (int index = 0; index < own_count; ++index) {
    if (!live[own_count].contains(index)) missing.push_back({index, own_count});
  }
  return missing;
}

void AddGraph(const core::GraphInfo& part, std::vector<core::GraphInfo>& graphs) {
  const auto same = std::ranges::find_if(graphs, [&](const core::GraphInfo& graph) {
    return core::Equivalent(graph.comparison, part.comparison);
  });
  if (same == graphs.end()) return graphs.push_back(part);
  same->s = std::min(same->s, part.s);
  same->memory_bytes += part.memory_bytes;
  same->building |= part.building;
  same->done += part.done;
  same->total += part.total;
}

// One collection, as the reports come in.
class Sum {
 public:
  explicit Sum(const CollectionHead& head)
      : info_{.name = head.name,
              .kind = head.kind,
              .settings = head.settings,
              .size = static_cast<size_t>(head.size),
              .points = head.points} {}

  void Add(ShardNumber shard, const CollectionInfo& part) {
    Held& held = sets_[shard.count][shard.index];
    held.bytes = std::max(held.bytes, part.memory_bytes);
    held.expired_points = std::max(held.expired_points, part.expired_points);
    for (const core::GraphInfo& graph : part.graphs) AddGraph(graph, info_.graphs);
    info_.totals.queries += part.totals.queries;
    info_.totals.stats += part.totals.stats;
    info_.totals.seconds += part.totals.seconds;
  }

  CollectionInfo Finish() && {
    for (const auto& [count, shards] : sets_) {
      Held sum;
      for (const auto& [index, held] : shards) {
        sum.bytes += held.bytes;
        sum.expired_points += held.expired_points;
      }
      info_.memory_bytes = std::max(info_.memory_bytes, sum.bytes);
      info_.expired_points = std::max(info_.expired_points, sum.expired_points);
    }
    return std::move(info_);
  }

 private:
  // What the replicas of a shard have in common.
  struct Held {
    size_t bytes = 0;
    int64_t expired_points = 0;
  };

  CollectionInfo info_;
  std::map<int, std::map<int, Held>> sets_;  // By number of shards, and shard.
};

}  // namespace

ClusterStatus AskNodes(const Context& context, const Cluster& cluster) {
  ClusterStatus status{AskEach(context, cluster, cluster.ReadMembers(context), {})};
  std::ranges::sort(status.nodes, {}, [](const NodeStatus& node) {
    return std::tie(node.shard.count, node.shard.index, node.address);
  });
  status.missing = MissingShards(status.nodes, cluster.node().shard().count);
  return status;
}

NodeReport ReportOn(const Context& context, const Cluster& cluster,
                    std::span<const CollectionHead> collections) {
  Catalog& catalog = context.catalog();
  NodeReport report{.shard = cluster.node().shard(),
                    .lag = cluster.node().lag(),
                    .memory_bytes = catalog.budget().Used(),
                    .memory_budget_bytes = catalog.budget().limit()};
  Context catching_up(catalog, context.interruption());
  for (const CollectionHead& head : collections) {
    const absl::StatusOr<Part> part = cluster.node().PartAt(catching_up, head.name, head.version);
    if (part.ok()) report.parts.push_back(part->collection->Describe());
  }
  return report;
}

std::vector<CollectionInfo> DescribeOverShards(const Context& context, const Cluster& cluster,
                                               std::span<const CollectionHead> heads) {
  std::map<std::string, Sum> sums;
  for (const CollectionHead& head : heads) sums.emplace(head.name, head);
  std::vector<Member> members = cluster.KnownMembers();
  std::erase_if(members, [](const Member& one) { return one.standing > Member::Standing::kSound; });
  for (const NodeStatus& node : AskEach(context, cluster, members, heads)) {
    if (!node.report.ok()) continue;
    for (const CollectionInfo& part : node.report->parts) {
      if (const auto sum = sums.find(part.name); sum != sums.end())
        sum->second.Add(node.shard, part);
    }
  }
  std::vector<CollectionInfo> infos;
  for (const CollectionHead& head : heads) infos.push_back(std::move(sums.at(head.name)).Finish());
  return infos;
}

size_t DropOwnGraphs(const Context& context, const std::string& name,
                     const std::optional<core::Comparison>& comparison) {
  const CollectionPtr collection = context.catalog().Find(name);
  if (!collection || collection->Current()->kind() != CollectionKind::kSeries) return 0;
  if (!comparison) return collection->Graphs().EvictAll();
  return collection->Graphs().Evict(*comparison) ? 1 : 0;
}

size_t DropGraphsOverShards(const Context& context, const Cluster& cluster,
                            const CollectionHead& head,
                            const std::optional<core::Comparison>& comparison) {
  const std::vector<Member> members = cluster.ReadMembers(context);
  std::vector<size_t> dropped(members.size());
  SideBySide(members.size(), [&](size_t i) {
    dropped[i] =
        members[i].standing == Member::Standing::kSelf
            ? DropOwnGraphs(context, head.name, comparison)
            : cluster.peers().DropGraphs(context, members[i], head, comparison).value_or(0);
  });
  return std::ranges::max(dropped);
}

}  // namespace warpkin::server::db
