#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/scheduler.h"
#include "core/mining/dense_matrix.h"

namespace warpkin::core {

// The number of each item's cluster.
using Memberships = std::vector<uint32_t>;

// From -1 to 1, by an item's distances to its own centre and to the nearest other.
inline double Silhouette(double own, double other) {
  return own == other ? 0 : (other - own) / std::max(own, other);
}

struct PointClusters {
  Memberships memberships;  // A cluster may be empty if points coincide.
  double inertia = 0;       // The squared distances to the centres, summed.
  double silhouette = 0;    // The mean.
};

// Euclidean k-means of the rows of `points`: the best of up to `starts` runs of Lloyd's algorithm
// from greedy k-means++. Large problems get fewer runs.
absl::StatusOr<PointClusters> ClusterPoints(const DenseMatrix& points, size_t count, size_t starts,
                                            uint64_t seed, Job& job);

}  // namespace warpkin::core
