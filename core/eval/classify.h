#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/eval/ties.h"
#include "core/eval/vote.h"
#include "core/knn/search.h"
#include "core/snn/distance.h"
#include "core/snn/graph.h"

namespace warpkin::core {

struct Classification {
  // The winner first. Empty if no labelled series passes the filter and max_distance or, under SNN,
  // shares a neighbour with the query.
  std::vector<Vote> votes;
  SearchStats stats;
  bool resampled = false;
  double seconds = 0;

  // Empty if nobody voted.
  std::string_view label() const {
    return votes.empty() ? std::string_view() : votes.front().label;
  }
};

// The votes of each query's `options.k` nearest labelled series. FAILED_PRECONDITION if the
// collection has no labelled series.
absl::StatusOr<std::vector<Classification>> Classify(const Snapshot& snapshot,
                                                     std::span<const Query> queries,
                                                     const SearchOptions& options, Weights weights,
                                                     Job& job);

// Also adds to `tally` the outcome of each query whose entry in `true_labels` is not empty.
absl::StatusOr<std::vector<Classification>> ClassifyAndTally(
    const Snapshot& snapshot, std::span<const Query> queries,
    std::span<const std::string_view> true_labels, SearchOptions options, Weights weights,
    ErrorTally& tally, Job& job);

// How a query fares by the label of its nearest hit. `answer` has one, and counts its ties.
Outcome OutcomeOfNearest(const Answer& answer, std::string_view true_label);

// Classify in the order of SnnSearch, with weights by SNN distance.
absl::StatusOr<std::vector<Classification>> SnnClassify(const Graph& graph, const Snn& snn,
                                                        std::span<const Query> queries,
                                                        const SearchOptions& options,
                                                        Weights weights, Job& job);

}  // namespace warpkin::core
