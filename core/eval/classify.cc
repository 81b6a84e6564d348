#include "core/eval/classify.h"

#include <algorithm>
#include <utility>

#include "core/base/status_macros.h"
#include "core/snn/search.h"

namespace warpkin::core {
namespace {

Filter Labelled() { return {Filter::None{{Filter{Filter::LabelIn{{""}}}}}}; }

SearchOptions AmongLabelled(SearchOptions options) {
  options.filter = {Filter::All{{std::move(options.filter), Labelled()}}};
  return options;
}

// Turns the answers of a search among labelled series into votes.
template <class AnyAnswer>
absl::StatusOr<std::vector<Classification>> ToVotes(
    const Snapshot& snapshot, const absl::StatusOr<std::vector<AnyAnswer>>& answers,
    Weights weights) {
  if (!answers.ok()) return answers.status();
  const auto has_voters = [](const AnyAnswer& answer) { return !answer.hits.empty(); };
  if (std::ranges::none_of(*answers, has_voters) && snapshot.List(Labelled(), "", 1).empty()) {
    return absl::FailedPreconditionError("the collection has no labelled series to classify by");
  }
  std::vector<Classification> results;
  results.reserve(answers->size());
  std::vector<Voter> voters;
  for (const AnyAnswer& answer : *answers) {
    voters.clear();
    for (const Hit& hit : answer.hits) voters.push_back({hit.series->label, hit.distance});
    results.push_back(
        {CountVotes(voters, weights), answer.report, answer.resampled, answer.seconds});
  }
  return results;
}

}  // namespace

absl::StatusOr<std::vector<Classification>> Classify(const Snapshot& snapshot,
                                                     std::span<const Query> queries,
                                                     const SearchOptions& options, Weights weights,
                                                     Job& job) {
  return ToVotes(snapshot, Search(snapshot, queries, AmongLabelled(options), job), weights);
}

absl::StatusOr<std::vector<Classification>> SnnClassify(const Graph& graph, const Snn& snn,
                                                        std::span<const Query> queries,
                                                        const SearchOptions& options,
                                                        Weights weights, Job& job) {
  return ToVotes(graph.snapshot(), SnnSearch(graph, snn, queries, AmongLabelled(options), job),
                 weights);
}

}  // namespace warpkin::core
