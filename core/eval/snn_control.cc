#include "core/eval/snn_control.h"

#include <algorithm>
#include <limits>
#include <random>
#include <string>
#include <tuple>
#include <utility>

#include "common/status_macros.h"
#include "core/base/yielding.h"

namespace warpkin::core {
namespace {

// Shorter lists show too few distances to tell whether the next one ties.
constexpr size_t kLeastTellingSize = 5;
// Ties are rare if at most one list in this many has one at any rank.
constexpr size_t kListsPerRareTie = 50;

// In a random order that is the same however the series are named. std::shuffle would give another
// under each standard library.
absl::StatusOr<std::vector<SeriesPtr>> Shuffled(const Snapshot& snapshot, Job& job) {
  WK_ASSIGN_OR_RETURN(std::vector<SeriesPtr> series, snapshot.All(job));
  const auto by_content = [](const SeriesPtr& a, const SeriesPtr& b) {
    return std::tie(a->label, a->values.data) < std::tie(b->label, b->values.data);
  };
  WK_RETURN_IF_ERROR(Sort(std::span(series), by_content, job));
  std::mt19937_64 random(series.size());
  for (size_t left = series.size(); left > 1; --left) {
    std::swap(series[left - 1], series[random() % left]);
  }
  return series;
}

}  // namespace

absl::StatusOr<bool> SnnControl::IsNeeded(const Graph& graph, size_t s, Job& job) {
  if (s < kLeastTellingSize) return s > 1;
  std::vector<size_t> ties_at_rank(s);
  size_t lists = 0;
  for (NodeId node = 0; node < graph.node_limit(); ++node) {
    WK_RETURN_IF_ERROR(job.Poll());
    const std::span<const Neighbor> list = graph.neighbors(node);
    if (list.empty() || graph.series(node).label.empty()) continue;
    ++lists;
    for (size_t rank = 2; rank < s; ++rank) {
      if (list[rank].distance == list[rank - 1].distance) ++ties_at_rank[rank];
    }
  }
  return std::ranges::max(ties_at_rank) * kListsPerRareTie > lists;
}

size_t SnnControl::MemoryBytes(const Snapshot& snapshot, size_t s) {
  return snapshot.MemoryBytes() + Graph::MemoryBytes(snapshot.size(), s);
}

absl::StatusOr<SnnControl> SnnControl::Build(const Graph& graph, size_t s, const Filter& voters,
                                             const Progress& progress, Job& job) {
  SnnControl control;
  std::vector<SeriesPtr> copies;
  WK_ASSIGN_OR_RETURN(const std::vector<SeriesPtr> shuffled, Shuffled(graph.snapshot(), job));
  control.renamed_.reserve(shuffled.size());
  for (const SeriesPtr& series : shuffled) {
    WK_RETURN_IF_ERROR(job.Poll());
    Metadata metadata{.id = std::to_string(copies.size()),
                      .label = voters.Matches(*series) ? series->label : ""};
    copies.push_back(std::make_shared<const Series>(Series{std::move(metadata), series->values}));
    control.renamed_.emplace(series.get(), copies.back());
  }
  WK_ASSIGN_OR_RETURN(const Snapshot snapshot,
                      Snapshot(graph.snapshot().settings()).With(std::move(copies), job));
  SearchStats unused;
  WK_ASSIGN_OR_RETURN(control.graph_,
                      Graph::Build(snapshot, graph.comparison(), s, progress, unused, job));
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
  std::vector<std::string_view> labels;
  for (const SeriesPtr& series : plan.queries) {
    queries.push_back(Query::Stored(*series));
    labels.push_back(series->label);
  }
  ErrorTally tally;
  const SearchOptions options{.comparison = graph.comparison()};
  const auto classified =
      ClassifyAndTally(graph.snapshot(), queries, labels, options, Weights::kUniform, tally, job);
  WK_RETURN_IF_ERROR(classified.status());
  return tally.Check(graph.comparison());
}

}  // namespace warpkin::core
