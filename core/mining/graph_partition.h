#pragma once

#include <cstddef>
#include <vector>

#include "absl/status/statusor.h"
#include "core/mining/cluster_plan.h"
#include "core/mining/point_kmeans.h"
#include "core/snn/graph.h"

// Spectral clustering on shared nearest neighbours. In each function, `graph` is of the plan's
// nodes and serves its GraphSize.
namespace warpkin::core {

struct CountScore {
  size_t count = 0;
  // From 0 to 1: the chance that a short walk stays in its cluster, times the mean silhouette in
  // the diffusion map.
  double score = 0;
};

// The numbers of clusters that are worth trying, ascending. Empty if there are too few shapes.
absl::StatusOr<std::vector<CountScore>> ScoreCounts(const ClusterPlan& plan, const Graph& graph,
                                                    const Progress& progress, Job& job);

// The cluster of each series of the plan's sample. Copies of one shape stay together, so some of
// the `count` clusters may be empty.
absl::StatusOr<Memberships> PartitionGraph(const ClusterPlan& plan, const Graph& graph,
                                           size_t count, SearchStats& stats, Job& job);

// From the clusters of the sample to those of all series. Each other one joins its nearest node.
absl::StatusOr<Memberships> ExtendPartition(const ClusterPlan& plan, const Graph& graph,
                                            const Memberships& of_sample, const Progress& progress,
                                            SearchStats& stats, Job& job);

}  // namespace warpkin::core
