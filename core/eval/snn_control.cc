#include "core/eval/snn_control.h"

#include <algorithm>
#include <limits>
#include <random>
#include <string>
#include <tuple>
#include <utility>

#include "common/status_macros.h"
#include "core/base/draw.h"
#include "core/base/yielding.h"

namespace warpkin::core {
namespace {

// Shorter lists show too few distances to tell whether the next one ties.
constexpr size_t kLeastTellingSize = 5;
// Ties are rare if at most one list in this many has one at any rank.
constexpr size_t kListsPerRareTie = 50;

// In a random order that is the same however the series are named.
absl::StatusOr<std::vector<SeriesPtr>> Shuffled(const Snapshot& snapshot, Job& job) {
  WK_ASSIGN_OR_RETURN(std::vector<SeriesPtr> series, snapshot.All(job));
  const auto by_content = [](const SeriesPtr& a, const SeriesPtr& b) {
    return std::tie(a->label, a->values.data) < std::tie(b->label, b->values.data);
  };
  WK_RETURN_IF_ERROR(Sort(std::span(series), by_content, job));
  return InRandomOrder(std::move(series));
}

}  // namespace

absl::StatusOr<ListTies> ListTies::Count(const Graph& graph, size_t s, Job& job) {
  ListTies ties{.lists = 0, .at_rank = std::vector<size_t>(s)};
  if (s < kLeastTellingSize) return ties;
  for (NodeId node = 0; node < graph.node_limit(); ++node) {
    WK_RETURN_IF_ERROR(job.Poll());
    const std::span<const Neighbor> list = graph.neighbors(node);
    if (list.empty() || graph.series(node).label.empty()) continue;
    ++ties.lists;
    for (size_t rank = 2; rank < std::min(s, list.size()); ++rank) {
      if (list[rank].distance == list[rank - 1].distance) ++ties.at_rank[rank];
    }
  }
  return ties;
}

ListTies& ListTies::operator+=(const ListTies& other) {
  lists += other.lists;
  at_rank.resize(std::max(at_rank.size(), other.at_rank.size()));
  for (size_t rank = 0; rank < other.at_rank.size(); ++rank) at_rank[rank] += other.at_rank[rank];
  return *this;
}

bool SnnControl::IsNeeded(const ListTies& ties) {
  const size_t s = ties.at_rank.size();
  if (s < kLeastTellingSize) return s > 1;
  return std::ranges::max(ties.at_rank) * kListsPerRareTie > ties.lists;
}

size_t SnnControl::MemoryBytes(const Snapshot& snapshot, size_t s) {
  return snapshot.MemoryBytes() + Graph::MemoryBytes(snapshot.size(), s);
}

absl::StatusOr<SnnControl> SnnControl::Build(const Snapshot& original, const Comparison& comparison,
                                             size_t s, const Filter& voters,
                                             const Progress& progress, Job& job) {
  SnnControl control;
  std::vector<SeriesPtr> copies;
  WK_ASSIGN_OR_RETURN(const std::vector<SeriesPtr> shuffled, Shuffled(original, job));
  control.renamed_.reserve(shuffled.size());
  for (const SeriesPtr& series : shuffled) {
    WK_RETURN_IF_ERROR(job.Poll());
    Metadata metadata{.id = std::to_string(copies.size()),
                      .label = voters.Matches(*series) ? series->label : ""};
    copies.push_back(std::make_shared<const Series>(Series{std::move(metadata), series->values}));
    control.renamed_.emplace(series.get(), copies.back());
  }
  WK_ASSIGN_OR_RETURN(const Snapshot snapshot,
                      Snapshot(original.settings()).With(std::move(copies), job));
  SearchStats unused;
  WK_ASSIGN_OR_RETURN(control.graph_, Graph::Build(snapshot, comparison, s, progress, unused, job));
  return control;
}

absl::StatusOr<EvaluationPlan> SnnControl::Renamed(EvaluationPlan plan, Job& job) const {
  for (const std::span<SeriesPtr> list : {std::span(plan.labelled), std::span(plan.queries)}) {
    const auto rename = [&](size_t i) { list[i] = renamed_.at(list[i].get()); };
    WK_RETURN_IF_ERROR(ForEachIndex(list.size(), job, rename));
  }
  return plan;
}

absl::Status SnnControl::Check(const Evaluation& evaluation, size_t s, const EvaluationPlan& plan,
                               Job& job) const {
  WK_ASSIGN_OR_RETURN(const EvaluationPlan renamed, Renamed(plan, job));
  WK_ASSIGN_OR_RETURN(const Evaluation control, SnnEvaluate(*graph_, s, renamed, {}, job));
  const size_t queries = plan.queries.size();
  const ScorePair aucs{
      .by_id = evaluation.mean_roc_auc, .at_random = control.mean_roc_auc, .queries = queries};
  WK_RETURN_IF_ERROR(CheckAuc(graph_->comparison(), aucs));
  const ScorePair rates{.by_id = evaluation.leave_one_out.error_rate(),
                        .at_random = control.leave_one_out.error_rate(),
                        .queries = queries};
  return CheckErrorRate(graph_->comparison(), rates);
}

absl::Status SnnControl::Withhold(Sweep& sweep, const EvaluationPlan& plan, Job& job) const {
  WK_ASSIGN_OR_RETURN(const EvaluationPlan renamed, Renamed(plan, job));
  WK_ASSIGN_OR_RETURN(const Sweep control,
                      SweepNeighborhoodSize(*graph_, sweep.curve.size(), renamed, {}, job));
  for (size_t i = 0; i < sweep.curve.size(); ++i) {
    double& auc = sweep.curve[i].mean_roc_auc;
    const ScorePair aucs{
        .by_id = auc, .at_random = control.curve[i].mean_roc_auc, .queries = plan.queries.size()};
    if (!CheckAuc(graph_->comparison(), aucs).ok()) auc = std::numeric_limits<double>::quiet_NaN();
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Classification>> SnnControl::Classify(const Snn& snn,
                                                                 std::span<const Query> queries,
                                                                 SearchOptions options,
                                                                 Weights weights, Job& job) const {
  std::vector<Query> renamed(queries.begin(), queries.end());
  for (Query& query : renamed) {
    if (query.left_out != nullptr) query = Query::Stored(*renamed_.at(query.left_out));
  }
  options.filter = {};
  return SnnClassify(*graph_, snn, renamed, options, weights, job);
}

absl::Status CheckPrimaryMeasure(const Graph& graph, const EvaluationPlan& plan, Job& job) {
  std::vector<Query> queries;
  for (const SeriesPtr& series : plan.queries) queries.push_back(Query::Stored(*series));
  const SearchOptions options =
      AmongLabelled({.comparison = graph.comparison(), .count_ties = true});
  WK_ASSIGN_OR_RETURN(const auto answers, Search(graph.snapshot(), queries, options, job));
  ErrorTally tally;
  for (size_t i = 0; i < answers.size(); ++i) {
    WK_RETURN_IF_ERROR(job.Poll());
    const Ballot ballot{VotersOf(answers[i].hits), answers[i].ties_left_out};
    WK_RETURN_IF_ERROR(TallyVote(ballot, plan.queries[i]->label, Weights::kUniform, tally, job));
  }
  return tally.Check(graph.comparison());
}

}  // namespace warpkin::core
