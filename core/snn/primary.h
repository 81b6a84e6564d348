#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/knn/search.h"
#include "core/snn/corpus.h"
#include "core/snn/graph.h"

// What SNN asks of the primary measure.
namespace warpkin::core {

// The neighbourhood of size `s` of each query: a stored series and then its nearest others, or the
// nearest series to outside values.
absl::StatusOr<std::vector<Answer>> Neighborhoods(const Corpus& corpus,
                                                  const Comparison& comparison, size_t s,
                                                  std::span<const Query> queries, Job& job,
                                                  Pruning pruning = Pruning::kCascade);

// The distances from `rows` to nodes, as [row][column]. `stats` counts them as completed.
absl::StatusOr<std::vector<double>> PrimaryDistances(const Graph& graph,
                                                     std::span<const Query> rows,
                                                     std::span<const NodeId> columns,
                                                     SearchStats& stats, Job& job);

}  // namespace warpkin::core
