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

// A query's nearest series, as they vote. It borrows their labels.
struct Ballot {
  std::vector<Voter> voters;  // The nearest first.
  LabelCounts ties_left_out;  // As in Answer. Only the tallies need them.
};

template <class AnyHit>
std::vector<Voter> VotersOf(const std::vector<AnyHit>& hits) {
  std::vector<Voter> voters;
  voters.reserve(hits.size());
  for (const Hit& hit : hits) {
    voters.push_back({.label = hit.series->label, .distance = hit.distance});
  }
  return voters;
}

// Only labelled series vote.
Filter Labelled();
SearchOptions AmongLabelled(SearchOptions options);

// Adds to `tally` how a query of the class `truth` fares by the vote of all its voters, or by the
// label of the nearest, which it must then have.
absl::Status TallyVote(const Ballot& ballot, std::string_view truth, Weights weights,
                       ErrorTally& tally, Job& job);
void TallyNearest(const Ballot& ballot, std::string_view truth, ErrorTally& tally);

// The votes of each query's `options.k` nearest labelled series in the order of SnnSearch, with
// weights by SNN distance.
absl::StatusOr<std::vector<Classification>> SnnClassify(const Graph& graph, const Snn& snn,
                                                        std::span<const Query> queries,
                                                        const SearchOptions& options,
                                                        Weights weights, Job& job);

}  // namespace warpkin::core
