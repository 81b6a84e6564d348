#pragma once

#include "absl/status/statusor.h"
#include "core/mining/clusters.h"
#include "server/db/view.h"

namespace warpkin::server::db {

// Clusters of series, with the memory that they count as.
struct SeriesClusters {
  core::ClusterPlan plan;
  core::Clustering found;
  MemoryBudget::Share scratch;
};

// A long job over a whole collection of series. Where it can, it uses the collection's neighbour
// graph, which then serves later calls too.
absl::StatusOr<SeriesClusters> ClusterSeries(const View& view, const core::ClusterOptions& options,
                                             const ProgressWriter& writer);

}  // namespace warpkin::server::db
