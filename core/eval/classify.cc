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

Filter Labelled() { return Filter::LabelNotIn({""}); }

SearchOptions AmongLabelled(SearchOptions options) {
  options.filter = {Filter::All{{std::move(options.filter), Labelled()}}};
  return options;
}

std::vector<Voter> VotersOf(const auto& hits) {
  std::vector<Voter> voters;
  voters.reserve(hits.size());
  for (const Hit& hit : hits) {
    voters.push_back({.label = hit.series->label, .distance = hit.distance});
  }
  return voters;
}

// Turns the answers of a search among labelled series into votes.
template <class AnyAnswer>
absl::StatusOr<std::vector<Classification>> ToVotes(
    const Snapshot& snapshot, const absl::StatusOr<std::vector<AnyAnswer>>& answers,
    Weights weights, Job& job) {
  if (!answers.ok()) return answers.status();
  const auto has_voters = [](const AnyAnswer& answer) { return !answer.hits.empty(); };
  if (std::ranges::none_of(*answers, has_voters)) {
    WK_ASSIGN_OR_RETURN(const auto labelled, snapshot.List(Labelled(), "", 1, job));
    if (labelled.empty()) {
      return absl::FailedPreconditionError("the collection has no labelled series to classify by");
    }
  }
  std::vector<Classification> results;
  results.reserve(answers->size());
  for (const AnyAnswer& answer : *answers) {
    WK_RETURN_IF_ERROR(job.Poll());
    results.push_back({.votes = CountVotes(VotersOf(answer.hits), weights),
                       .stats = answer.stats,
                       .resampled = answer.resampled,
                       .seconds = answer.seconds});
  }
  return results;
}

// The hits and the series that tie with the last, in an order that owes nothing to ids.
absl::StatusOr<std::vector<Voter>> Contenders(const Answer& answer, Job& job) {
  std::vector<Voter> voters = VotersOf(answer.hits);
  for (const auto& [label, count] : answer.ties_left_out) {
    voters.insert(voters.end(), count, {.label = label, .distance = answer.hits.back().distance});
  }
  const auto before = [](const Voter& a, const Voter& b) {
    return std::tie(a.distance, a.label) < std::tie(b.distance, b.label);
  };
  WK_RETURN_IF_ERROR(Sort(std::span(voters), before, job));
  return voters;
}

// Repeats the vote with its ties in random orders, and in the best and the worst for `truth`.
absl::StatusOr<Outcome> OutcomeOf(const Answer& answer, std::string_view truth, bool error,
                                  Weights weights, uint64_t seed, Job& job) {
  constexpr int kDraws = 32;
  WK_ASSIGN_OR_RETURN(std::vector<Voter> voters, Contenders(answer, job));
  const auto rivals = [](const Voter& a, const Voter& b) {
    return a.distance == b.distance && a.label != b.label;
  };
  if (std::ranges::adjacent_find(voters, rivals) == voters.end()) return Outcome::Decided(error);

  const size_t k = answer.hits.size();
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

absl::StatusOr<std::vector<Classification>> Classify(const Snapshot& snapshot,
                                                     std::span<const Query> queries,
                                                     const SearchOptions& options, Weights weights,
                                                     Job& job) {
  return ToVotes(snapshot, Search(snapshot, queries, AmongLabelled(options), job), weights, job);
}

absl::StatusOr<std::vector<Classification>> ClassifyAndTally(
    const Snapshot& snapshot, std::span<const Query> queries,
    std::span<const std::string_view> true_labels, SearchOptions options, Weights weights,
    ErrorTally& tally, Job& job) {
  options.count_ties = true;
  const auto answers = Search(snapshot, queries, AmongLabelled(std::move(options)), job);
  WK_ASSIGN_OR_RETURN(std::vector<Classification> results,
                      ToVotes(snapshot, answers, weights, job));
  for (size_t i = 0; i < results.size(); ++i) {
    const std::string_view truth = true_labels[i];
    if (truth.empty()) continue;
    WK_RETURN_IF_ERROR(job.Poll());
    const bool error = results[i].label() != truth;
    WK_ASSIGN_OR_RETURN(const Outcome outcome, OutcomeOf((*answers)[i], truth, error, weights,
                                                         /*seed=*/tally.queries(), job));
    tally.Add(outcome);
  }
  return results;
}

Outcome OutcomeOfNearest(const Answer& answer, std::string_view true_label) {
  const Hit& nearest = answer.hits.front();
  size_t own = 0;
  size_t others = 0;
  const auto note = [&](std::string_view label, size_t count) {
    if (label == true_label) {
      own += count;
    } else {
      others += count;
    }
  };
  for (const Hit& hit : answer.hits) {
    if (hit.distance > nearest.distance) break;
    note(hit.series->label, 1);
  }
  if (own + others == answer.hits.size()) {
    for (const auto& [label, count] : answer.ties_left_out) note(label, count);
  }
  return Outcome::OfNearest(nearest.series->label != true_label, own, others);
}

absl::StatusOr<std::vector<Classification>> SnnClassify(const Graph& graph, const Snn& snn,
                                                        std::span<const Query> queries,
                                                        const SearchOptions& options,
                                                        Weights weights, Job& job) {
  return ToVotes(graph.snapshot(), SnnSearch(graph, snn, queries, AmongLabelled(options), job),
                 weights, job);
}

}  // namespace warpkin::core
