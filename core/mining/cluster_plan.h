#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/scheduler.h"
#include "core/index/filter.h"
#include "core/index/snapshot.h"

namespace warpkin::core {

inline constexpr size_t kMaxClusters = 1'000;
inline constexpr size_t kMaxClusterNeighbors = 1'000;

enum class ClusterMethod : uint8_t { kSnn, kKMeans };

struct ClusterOptions {
  Comparison comparison;
  Filter filter;
  std::optional<size_t> count;  // Default: chosen.
  ClusterMethod method = ClusterMethod::kSnn;
  std::optional<size_t> s;  // Default: chosen.
  uint64_t seed = 0;
};

// Which series are clustered, and which of them make the graph.
struct ClusterPlan {
  // The size of a neighbourhood for so many clusters. Fewer clusters never need a smaller one.
  size_t NeighborhoodSize(size_t clusters) const;
  // The size that the graph must serve.
  size_t GraphSize() const { return NeighborhoodSize(options.count.value_or(1)); }

  // About what clustering takes on so many threads, without the graph.
  size_t MemoryBytes(size_t threads) const;
  // About what an index and a graph of `nodes` take.
  size_t GraphBytes() const;

  ClusterOptions options;
  Settings settings;              // The collection's, under the comparison of `options`.
  std::vector<SeriesPtr> series;  // In id order, like the next two.
  std::vector<SeriesPtr> sample;  // What the graph divides: all, unless they are many.
  // The sample without surplus copies of one shape, whose ties would make searches quadratic.
  std::vector<SeriesPtr> nodes;
  std::vector<uint32_t> node_of;  // For each of the sample: the first node of its shape.
  size_t shapes = 0;              // Distinct ones in the sample.
};

// FAILED_PRECONDITION if no series passes the filter, and INVALID_ARGUMENT for a count or an s
// that is out of range.
absl::StatusOr<ClusterPlan> PlanClusters(const Snapshot& snapshot, const ClusterOptions& options,
                                         Job& job);

}  // namespace warpkin::core
