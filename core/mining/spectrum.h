#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/scheduler.h"
#include "core/mining/dense_matrix.h"
#include "core/mining/eigenvectors.h"
#include "core/mining/point_kmeans.h"

namespace warpkin::core {

// For each series: itself and then its nearest others, as places in this list. All are as long.
using NeighborLists = std::vector<std::vector<uint32_t>>;

// The slowest modes of a random walk that steps from a series to one that shares neighbours with
// it. With the weighted lists as the rows of A, the similarities are A times its transpose. The two
// factors are applied in turn, so no pair of series is ever stored.
class Spectrum {
 public:
  static constexpr size_t kMostModes = 128;

  // Enough modes for up to `clusters` clusters.
  static absl::StatusOr<Spectrum> Of(const NeighborLists& lists, size_t clusters, uint64_t seed,
                                     Job& job);

  // The most that Of and Embed take, with the lists, on each of `threads` threads.
  static size_t MemoryBytes(size_t series, size_t s, size_t threads);

  // A diffusion map: a unit vector for each series, near those of the series whose walks visit the
  // same places. The fewer the clusters, the longer the walks.
  absl::StatusOr<DenseMatrix> Embed(size_t clusters, Job& job) const;

  // The chance that a short walk ends in the cluster where it began, scaled so that 0 is luck and 1
  // is certainty.
  absl::StatusOr<double> Retention(const Memberships& memberships, size_t clusters, Job& job) const;

 private:
  explicit Spectrum(Modes modes) : modes_(std::move(modes)) {}

  Modes modes_;  // Mode 0 is the root of the stationary distribution.
};

}  // namespace warpkin::core
