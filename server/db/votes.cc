#include "server/db/votes.h"

#include <algorithm>

#include "common/status_macros.h"
#include "server/db/shard.h"

namespace warpkin::server::db {
namespace {

core::Ballot BallotOf(const Answer& answer) {
  core::Ballot ballot{{}, {answer.ties_left_out.begin(), answer.ties_left_out.end()}};
  ballot.voters.reserve(answer.neighbors.size());
  for (const Neighbor& neighbor : answer.neighbors) {
    ballot.voters.push_back({.label = neighbor.label, .distance = neighbor.distance});
  }
  return ballot;
}

absl::Status RequireLabelledSeries(const View& view, const std::vector<Answer>& answers) {
  const auto has_voters = [](const Answer& answer) { return !answer.neighbors.empty(); };
  if (std::ranges::any_of(answers, has_voters)) return absl::OkStatus();
  WK_ASSIGN_OR_RETURN(const auto labelled, view.shard().List(core::Labelled(), "", 1));
  if (!labelled.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError("the collection has no labelled series to classify by");
}

// `tally` may be null.
absl::StatusOr<std::vector<core::Classification>> Vote(const View& view, Queries queries,
                                                       const std::vector<Answer>& answers,
                                                       core::Weights weights,
                                                       core::ErrorTally* tally) {
  WK_RETURN_IF_ERROR(RequireLabelledSeries(view, answers));
  std::vector<core::Classification> results;
  results.reserve(answers.size());
  WK_RETURN_IF_ERROR(view.context().Compute([&](core::Job& job) {
    for (size_t i = 0; i < answers.size(); ++i) {
      WK_RETURN_IF_ERROR(job.Poll());
      const Answer& answer = answers[i];
      const core::Ballot ballot = BallotOf(answer);
      results.push_back({.votes = core::CountVotes(ballot.voters, weights),
                         .stats = answer.stats,
                         .resampled = answer.resampled,
                         .seconds = answer.seconds});
      if (tally == nullptr || queries[i].label.empty()) continue;
      WK_RETURN_IF_ERROR(core::TallyVote(ballot, queries[i].label, weights, *tally, job));
    }
    return absl::OkStatus();
  }));
  return results;
}

}  // namespace

bool AnyLabelled(Queries queries) {
  return std::ranges::any_of(queries, [](const Query& query) { return !query.label.empty(); });
}

absl::StatusOr<std::vector<Answer>> SearchAndTally(const View& view, Queries queries,
                                                   const core::SearchOptions& options,
                                                   core::ErrorTally& tally) {
  if (!AnyLabelled(queries)) return view.shard().Search(queries, options);
  core::SearchOptions with_ties = options;
  with_ties.count_ties = true;
  WK_ASSIGN_OR_RETURN(std::vector<Answer> answers, view.shard().Search(queries, with_ties));
  for (size_t i = 0; i < queries.size(); ++i) {
    const std::vector<Neighbor>& neighbors = answers[i].neighbors;
    if (queries[i].label.empty() || neighbors.empty() || neighbors.front().label.empty()) continue;
    core::TallyNearest(BallotOf(answers[i]), queries[i].label, tally);
  }
  return answers;
}

absl::StatusOr<std::vector<core::Classification>> Classify(const View& view, Queries queries,
                                                           const core::SearchOptions& options,
                                                           core::Weights weights,
                                                           core::ErrorTally& tally) {
  core::SearchOptions among = core::AmongLabelled(options);
  among.count_ties = AnyLabelled(queries);
  WK_ASSIGN_OR_RETURN(const auto answers, view.shard().Search(queries, among));
  return Vote(view, queries, answers, weights, &tally);
}

absl::StatusOr<std::vector<core::Classification>> SnnClassify(const View& view,
                                                              const core::Snn& snn, Queries queries,
                                                              const core::SearchOptions& options,
                                                              core::Weights weights) {
  WK_ASSIGN_OR_RETURN(const auto answers,
                      view.shard().SnnSearch(snn, queries, core::AmongLabelled(options)));
  return Vote(view, queries, answers, weights, /*tally=*/nullptr);
}

}  // namespace warpkin::server::db
