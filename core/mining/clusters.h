#pragma once

#include <cstddef>
#include <vector>

#include "absl/status/statusor.h"
#include "core/mining/cluster_plan.h"
#include "core/mining/graph_partition.h"
#include "core/snn/graph.h"

// Clusters of series. They depend on the series, the settings and the seed alone: all work goes in
// id order, and no sum depends on the threads or the CPU.
namespace warpkin::core {

struct SeriesCluster {
  size_t size = 0;
  size_t representative = 0;  // The member nearest to the average, as a place among the series.
  Values average;             // In prepared units. It is compared as a query would be.
  double quality = 0;         // The members' mean silhouette, by their distances to the averages.
};

struct Clustering {
  std::vector<SeriesCluster> clusters;  // By size, the largest first, and then by first member.
  Memberships memberships;              // For each series of the plan, like the next.
  std::vector<double> distances;        // To the average of its cluster.
  std::vector<CountScore> curve;        // Set if the number was chosen.
  double quality = 0;                   // The mean silhouette of all.
  size_t s = 0;
  SearchStats stats;
};

// The graph for a plan whose nodes are not a whole collection.
absl::StatusOr<GraphPtr> BuildClusterGraph(const ClusterPlan& plan, const Progress& progress,
                                           SearchStats& stats, Job& job);

// Exactly as many clusters as the plan asks for, none of them empty. `graph` is of the plan's
// nodes, and serves its GraphSize.
absl::StatusOr<Clustering> FindClusters(const ClusterPlan& plan, const Graph& graph,
                                        const Progress& progress, Job& job);

}  // namespace warpkin::core
