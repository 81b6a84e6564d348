#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/knn/search.h"
#include "core/snn/distance.h"
#include "core/snn/graph.h"
#include "core/snn/overlap.h"

namespace warpkin::core {

// A hit whose `distance` is the SNN distance.
struct SnnHit : Hit {
  size_t shared = 0;
  double primary_distance = 0;
};

struct SnnAnswer {
  std::vector<SnnHit> hits;  // By SNN distance, primary distance and id. Each shares a neighbour.
  SearchStats stats;         // Of the search for an outside query's neighbours, and of tie-breaks.
  bool resampled = false;
  double seconds = 0;
};

// The nearest series to each query by SNN distance, which `options.max_distance` also limits.
// `graph` must serve `snn.s` under `options.comparison`, and stored queries be of its snapshot.
// The filter limits who is returned, not who is whose neighbour.
absl::StatusOr<std::vector<SnnAnswer>> SnnSearch(const Graph& graph, const Snn& snn,
                                                 std::span<const Query> queries,
                                                 const SearchOptions& options, Job& job);

// The same on the graph of one shard, which returns only its own series. `neighborhoods` holds that
// of each query in the whole collection, without the series that the graph has no node for.
absl::StatusOr<std::vector<SnnAnswer>> SnnSearchShard(
    const Graph& graph, const Snn& snn, std::span<const Query> queries,
    std::span<const std::vector<Neighbor>> neighborhoods, const SearchOptions& options, Job& job);

// The best `k` of `overlaps` in the order of SnnSearch, with `distance` left 0. `neighbors` is the
// query's list. Only those primary distances are measured that the list lacks and the order needs.
absl::StatusOr<std::vector<SnnHit>> RankOverlaps(const Graph& graph, const Query& query,
                                                 std::span<const Neighbor> neighbors,
                                                 std::vector<Overlap> overlaps, size_t k,
                                                 SearchStats& stats, Job& job);

}  // namespace warpkin::core
