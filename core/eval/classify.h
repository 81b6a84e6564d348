#pragma once

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/eval/vote.h"
#include "core/search/search.h"
#include "core/snn/distance.h"
#include "core/snn/graph.h"

namespace warpkin::core {

struct Classification {
  // The winner first. Empty if no labelled series passes the filter and the limit or, under SNN,
  // shares a neighbour with the query.
  std::vector<Vote> votes;
  Report report;
  bool resampled = false;
  double seconds = 0;
};

// The votes of each query's `options.k` nearest labelled series. FAILED_PRECONDITION if the
// collection has no labelled series.
absl::StatusOr<std::vector<Classification>> Classify(const Snapshot& snapshot,
                                                     std::span<const Query> queries,
                                                     const SearchOptions& options, Weights weights,
                                                     Job& job);

// The same in the order of SnnSearch, with weights by SNN distance.
absl::StatusOr<std::vector<Classification>> SnnClassify(const Graph& graph, const Snn& snn,
                                                        std::span<const Query> queries,
                                                        const SearchOptions& options,
                                                        Weights weights, Job& job);

}  // namespace warpkin::core
