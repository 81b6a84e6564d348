#include "core/mining/graph_partition.h"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "common/status_macros.h"
#include "core/base/draw.h"
#include "core/base/mutex.h"
#include "core/base/slices.h"
#include "core/base/yielding.h"
#include "core/mining/spectrum.h"
#include "core/snn/primary.h"

namespace warpkin::core {
namespace {

constexpr size_t kMostTried = 30;
constexpr size_t kLeastMeanSize = 3;
constexpr size_t kUsualCount = 4;  // Sets s while the number is not known.
constexpr size_t kStarts = 10;
constexpr size_t kStartsWhileTrying = 3;
constexpr size_t kPivots = 32;
constexpr size_t kQueriesAtOnce = 2'048;

// The graph's own numbers depend on the order of writing, and places among the nodes do not.
absl::StatusOr<NeighborLists> ListsOf(const ClusterPlan& plan, const Graph& graph, size_t s,
                                      Job& job) {
  std::vector<uint32_t> places(graph.node_limit());
  WK_RETURN_IF_ERROR(ForEachIndex(plan.nodes.size(), job, [&](size_t place) {
    places[graph.NodeOf(*plan.nodes[place])] = static_cast<uint32_t>(place);
  }));
  NeighborLists lists(plan.nodes.size());
  WK_RETURN_IF_ERROR(ForEachIndex(lists.size(), job, [&](size_t place) {
    lists[place].reserve(s);
    for (const Neighbor& neighbor : graph.neighbors(graph.NodeOf(*plan.nodes[place])).first(s)) {
      lists[place].push_back(places[neighbor.node]);
    }
  }));
  return lists;
}

// The parts of the graph that no list connects.
struct Components {
  Memberships memberships;
  std::vector<uint32_t> firsts;  // The first node of each.
};

absl::StatusOr<Components> ComponentsOf(const NeighborLists& lists, Job& job) {
  std::vector<uint32_t> parents(lists.size());
  std::iota(parents.begin(), parents.end(), 0);
  const auto root_of = [&](uint32_t node) {
    for (; parents[node] != node; node = parents[node]) parents[node] = parents[parents[node]];
    return node;
  };
  WK_RETURN_IF_ERROR(ForEachIndex(lists.size(), job, [&](size_t node) {
    for (const uint32_t neighbor : lists[node]) {
      const uint32_t own = root_of(static_cast<uint32_t>(node));
      const uint32_t other = root_of(neighbor);
      parents[std::max(own, other)] = std::min(own, other);
    }
  }));
  Components components{.memberships = Memberships(lists.size())};
  for (uint32_t node = 0; node < lists.size(); ++node) {
    if (parents[node] == node) {
      components.memberships[node] = static_cast<uint32_t>(components.firsts.size());
      components.firsts.push_back(node);
    }
    components.memberships[node] = components.memberships[parents[node]];
  }
  return components;
}

// No walk tells which components are alike. So each node is placed by the primary distances from
// its component to a few others.
absl::StatusOr<DenseMatrix> EmbedComponents(const ClusterPlan& plan, const Graph& graph,
                                            const Components& components, SearchStats& stats,
                                            Job& job) {
  std::vector<Query> rows;
  std::vector<NodeId> nodes;
  for (const uint32_t first : components.firsts) {
    rows.push_back(Query::Stored(*plan.nodes[first]));
    nodes.push_back(graph.NodeOf(*plan.nodes[first]));
  }
  const std::vector<NodeId> pivots = Draw(nodes, kPivots, plan.options.seed);
  WK_ASSIGN_OR_RETURN(const auto distances, PrimaryDistances(graph, rows, pivots, stats, job));
  DenseMatrix points(plan.nodes.size(), pivots.size());
  WK_RETURN_IF_ERROR(ForEachIndex(points.rows(), job, [&](size_t node) {
    const size_t start = components.memberships[node] * pivots.size();
    std::ranges::copy(std::span(distances).subspan(start, pivots.size()), points[node].begin());
  }));
  return points;
}

// Set for the first node of each shape.
Memberships ClusterForEachShape(const ClusterPlan& plan) {
  Memberships memberships(plan.nodes.size());
  uint32_t latest = 0;
  for (const uint32_t node : plan.node_of) {
    if (node <= latest) continue;
    memberships[node] = memberships[latest] + 1;
    latest = node;
  }
  return memberships;
}

absl::StatusOr<Memberships> PartitionNodes(const ClusterPlan& plan, const Graph& graph,
                                           size_t count, SearchStats& stats, Job& job) {
  if (count == 1) return Memberships(plan.nodes.size());
  if (count >= plan.shapes) return ClusterForEachShape(plan);
  const uint64_t seed = plan.options.seed;
  WK_ASSIGN_OR_RETURN(const auto lists, ListsOf(plan, graph, plan.NeighborhoodSize(count), job));
  WK_ASSIGN_OR_RETURN(Components components, ComponentsOf(lists, job));
  if (components.firsts.size() == count) return std::move(components.memberships);
  const auto embed = [&]() -> absl::StatusOr<DenseMatrix> {
    if (components.firsts.size() > count) {
      return EmbedComponents(plan, graph, components, stats, job);
    }
    WK_ASSIGN_OR_RETURN(const Spectrum spectrum, Spectrum::Of(lists, count, seed, job));
    return spectrum.Embed(count, job);
  };
  WK_ASSIGN_OR_RETURN(const DenseMatrix points, embed());
  WK_ASSIGN_OR_RETURN(PointClusters clusters, ClusterPoints(points, count, kStarts, seed, job));
  return std::move(clusters.memberships);
}

absl::StatusOr<double> ScoreCount(const Spectrum& spectrum, size_t count, uint64_t seed, Job& job) {
  WK_ASSIGN_OR_RETURN(const DenseMatrix points, spectrum.Embed(count, job));
  WK_ASSIGN_OR_RETURN(const PointClusters clusters,
                      ClusterPoints(points, count, kStartsWhileTrying, seed, job));
  WK_ASSIGN_OR_RETURN(const double retention, spectrum.Retention(clusters.memberships, count, job));
  return retention * clusters.silhouette;
}

}  // namespace

absl::StatusOr<std::vector<CountScore>> ScoreCounts(const ClusterPlan& plan, const Graph& graph,
                                                    const Progress& progress, Job& job) {
  const size_t most = std::min({kMostTried, plan.nodes.size() / kLeastMeanSize, plan.shapes});
  if (most < 2) return std::vector<CountScore>();
  WK_ASSIGN_OR_RETURN(const auto lists,
                      ListsOf(plan, graph, plan.NeighborhoodSize(kUsualCount), job));
  WK_ASSIGN_OR_RETURN(const Components components, ComponentsOf(lists, job));
  // No walk leaves a component, and long ones make a point of each.
  if (const size_t parts = components.firsts.size(); parts > most && parts <= kMaxClusters) {
    return std::vector<CountScore>{{parts, 1}};
  }
  const uint64_t seed = plan.options.seed;
  WK_ASSIGN_OR_RETURN(const Spectrum spectrum, Spectrum::Of(lists, most, seed, job));
  std::vector<CountScore> curve(most - 1);
  Mutex mutex;
  size_t done = 0;
  WK_RETURN_IF_ERROR(job.ParallelFor(curve.size(), [&](size_t i, Job& worker) -> absl::Status {
    curve[i].count = i + 2;
    WK_ASSIGN_OR_RETURN(curve[i].score, ScoreCount(spectrum, curve[i].count, seed, worker));
    const MutexLock lock(mutex);
    ++done;
    if (progress) progress(done, curve.size());
    return absl::OkStatus();
  }));
  return curve;
}

absl::StatusOr<Memberships> PartitionGraph(const ClusterPlan& plan, const Graph& graph,
                                           size_t count, SearchStats& stats, Job& job) {
  WK_ASSIGN_OR_RETURN(const Memberships of_nodes, PartitionNodes(plan, graph, count, stats, job));
  Memberships memberships;
  memberships.reserve(plan.sample.size());
  for (const uint32_t node : plan.node_of) memberships.push_back(of_nodes[node]);
  return memberships;
}

absl::StatusOr<Memberships> ExtendPartition(const ClusterPlan& plan, const Graph& graph,
                                            const Memberships& of_sample, const Progress& progress,
                                            SearchStats& stats, Job& job) {
  absl::flat_hash_map<const Series*, uint32_t> known;
  WK_RETURN_IF_ERROR(ForEachIndex(of_sample.size(), job,
                                  [&](size_t i) { known[plan.sample[i].get()] = of_sample[i]; }));
  Memberships memberships(plan.series.size());
  std::vector<size_t> others;
  WK_RETURN_IF_ERROR(ForEachIndex(plan.series.size(), job, [&](size_t i) {
    if (const auto found = known.find(plan.series[i].get()); found != known.end()) {
      memberships[i] = found->second;
    } else {
      others.push_back(i);
    }
  }));
  size_t done = 0;
  const auto join = [&](std::span<const size_t> some) -> absl::Status {
    std::vector<Query> queries;
    for (const size_t i : some) queries.push_back({.values = plan.series[i]->values.view()});
    const SearchOptions one{.comparison = plan.settings.comparison};
    WK_ASSIGN_OR_RETURN(const auto answers, Search(graph.snapshot(), queries, one, job));
    for (size_t i = 0; i < some.size(); ++i) {
      stats += answers[i].stats;
      memberships[some[i]] = known.at(answers[i].hits.front().series);
    }
    done += some.size();
    if (progress) progress(done, others.size());
    return absl::OkStatus();
  };
  WK_RETURN_IF_ERROR(ForEachSlice(std::span(others), kQueriesAtOnce, join));
  return memberships;
}

}  // namespace warpkin::core
