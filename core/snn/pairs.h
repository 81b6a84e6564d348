#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/knn/search.h"
#include "core/snn/corpus.h"
#include "core/snn/distance.h"
#include "core/snn/graph.h"

// SNN distances between given series, each either Query::Stored or outside values. They cost a
// search for each series and need no graph. Both refuse an s outside 1 to the number of series.
namespace warpkin::core {

struct SnnPair {
  double distance = 0;
  std::vector<const Series*> shared;  // In id order. They live as long as the corpus.
  SearchStats stats;
  bool resampled = false;  // Whether either side was resampled.
};

absl::StatusOr<SnnPair> SnnDistance(const Corpus& corpus, const Comparison& comparison,
                                    const Snn& snn, const Query& a, const Query& b, Job& job);

struct SnnBlock {
  std::vector<double> distances;  // [row][column]
  SearchStats stats;
};

// `graph` may be null. One from GraphCache::FindReady saves the searches for stored series.
absl::StatusOr<SnnBlock> SnnMatrix(const Snapshot& snapshot, const Comparison& comparison,
                                   const Snn& snn, std::span<const Query> rows,
                                   std::span<const Query> columns, const Graph* graph, Job& job);

// The two steps of SnnMatrix, for a caller that keeps the columns' neighbourhoods.

using Members = std::vector<const Series*>;

// The neighbourhood of each query. A stored series is searched once however often it occurs.
absl::StatusOr<std::vector<Members>> MembersOf(const Corpus& corpus, const Comparison& comparison,
                                               size_t s, std::span<const Query> queries,
                                               const Graph* graph, SearchStats& stats, Job& job);

// As [row][column].
absl::StatusOr<std::vector<double>> SnnDistances(const Snn& snn, std::span<const Members> rows,
                                                 std::span<const Members> columns, Job& job);

}  // namespace warpkin::core
