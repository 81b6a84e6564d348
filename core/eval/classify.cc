#include "core/eval/classify.h"

#include <algorithm>
#include <random>
#include <tuple>
#include <utility>

#include "common/status_macros.h"
#include "core/base/yielding.h"
#include "core/snn/search.h"

namespace warpkin::core {
namespace {

// The voters and the series that tie with the last, in an order that owes nothing to ids.
absl::StatusOr<std::vector<Voter>> Contenders(const Ballot& ballot, Job& job) {
  std::vector<Voter> voters = ballot.voters;
  for (const auto& [label, count] : ballot.ties_left_out) {
    voters.insert(voters.end(), count, {.label = label, .distance = ballot.voters.back().distance});
  }
  const auto before = [](const Voter& a, const Voter& b) {
    return std::tie(a.distance, a.label) < std::tie(b.distance, b.label);
  };
  WK_RETURN_IF_ERROR(Sort(std::span(voters), before, job));
  return voters;
}

// Repeats the vote with its ties in random orders, and in the best and the worst for `truth`.
absl::StatusOr<Outcome> OutcomeOf(const Ballot& ballot, std::string_view truth, bool error,
                                  Weights weights, uint64_t seed, Job& job) {
  constexpr int kDraws = 32;
  WK_ASSIGN_OR_RETURN(std::vector<Voter> voters, Contenders(ballot, job));
  const auto rivals = [](const Voter& a, const Voter& b) {
    return a.distance == b.distance && a.label != b.label;
  };
  if (std::ranges::adjacent_find(voters, rivals) == voters.end()) return Outcome::Decided(error);

  const size_t k = ballot.voters.size();
  const auto errs = [&] {
    return CountVotes(std::span(voters).first(k), weights).front().label != truth;
  };
  std::mt19937_64 random(seed);
  int errors = 0;
  for (int draw = 0; draw < kDraws; ++draw) {
    WK_RETURN_IF_ERROR(job.Poll());
    for (size_t i = 0; i < k; ++i) {
      const auto rest = std::span(voters).subspan(i);
      const auto tied = std::ranges::equal_range(rest, rest[0].distance, {}, &Voter::distance);
      std::swap(rest[0], rest[random() % tied.size()]);
    }
    if (errs()) ++errors;
  }
  bool undecided = errors > 0 && errors < kDraws;
  for (const bool truth_last : {false, true}) {
    const auto place = [&](const Voter& voter) {
      return std::tuple(voter.distance, (voter.label == truth) == truth_last, voter.label);
    };
    const auto before = [&](const Voter& a, const Voter& b) { return place(a) < place(b); };
    WK_RETURN_IF_ERROR(Sort(std::span(voters), before, job));
    if (errs() != (errors > 0)) undecided = true;
  }
  return Outcome{
      .error = error, .undecided = undecided, .error_chance = static_cast<double>(errors) / kDraws};
}

}  // namespace

Filter Labelled() { return Filter::LabelNotIn({""}); }

SearchOptions AmongLabelled(SearchOptions options) {
  options.filter = {Filter::All{{std::move(options.filter), Labelled()}}};
  return options;
}

absl::Status TallyVote(const Ballot& ballot, std::string_view truth, Weights weights,
                       ErrorTally& tally, Job& job) {
  const bool error = ballot.voters.empty() || CountVotes(ballot.voters, weights)[0].label != truth;
  WK_ASSIGN_OR_RETURN(const Outcome outcome,
                      OutcomeOf(ballot, truth, error, weights, /*seed=*/tally.queries(), job));
  tally.Add(outcome);
  return absl::OkStatus();
}

void TallyNearest(const Ballot& ballot, std::string_view truth, ErrorTally& tally) {
  const Voter& nearest = ballot.voters.front();
  size_t own = 0;
  size_t others = 0;
  const auto note = [&](std::string_view label, size_t count) {
    if (label == truth) {
      own += count;
    } else {
      others += count;
    }
  };
  for (const Voter& voter : ballot.voters) {
    if (voter.distance > nearest.distance) break;
    note(voter.label, 1);
  }
  if (own + others == ballot.voters.size()) {
    for (const auto& [label, count] : ballot.ties_left_out) note(label, count);
  }
  tally.Add(Outcome::OfNearest(nearest.label != truth, own, others));
}

absl::StatusOr<std::vector<Classification>> SnnClassify(const Graph& graph, const Snn& snn,
                                                        std::span<const Query> queries,
                                                        const SearchOptions& options,
                                                        Weights weights, Job& job) {
  WK_ASSIGN_OR_RETURN(const auto answers,
                      SnnSearch(graph, snn, queries, AmongLabelled(options), job));
  std::vector<Classification> results;
  results.reserve(answers.size());
  for (const SnnAnswer& answer : answers) {
    WK_RETURN_IF_ERROR(job.Poll());
    results.push_back({.votes = CountVotes(VotersOf(answer.hits), weights),
                       .stats = answer.stats,
                       .resampled = answer.resampled,
                       .seconds = answer.seconds});
  }
  return results;
}

}  // namespace warpkin::core
