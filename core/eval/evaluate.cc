#include "core/eval/evaluate.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <utility>

#include "common/status_macros.h"
#include "core/base/yielding.h"
#include "core/eval/scoring.h"
#include "core/pairwise/square_matrix.h"

namespace warpkin::core {
namespace {

// Counts as MeanAuc::Add does. Both lists are ascending.
uint64_t HalfWins(std::span<const double> positives, std::span<const double> negatives) {
  uint64_t half_wins = 0;
  size_t nearer = 0;
  size_t not_farther = 0;
  for (const double negative : negatives) {
    while (nearer < positives.size() && positives[nearer] < negative) ++nearer;
    while (not_farther < positives.size() && positives[not_farther] <= negative) ++not_farther;
    half_wins += nearer + not_farther;
  }
  return half_wins;
}

}  // namespace

absl::StatusOr<Evaluation> Evaluate(const Snapshot& snapshot, const Comparison& comparison,
                                    const EvaluationPlan& plan, const Progress& progress,
                                    Job& job) {
  std::vector<ValuesView> values(plan.labelled.size());
  WK_RETURN_IF_ERROR(ForEachIndex(values.size(), job,
                                  [&](size_t i) { values[i] = plan.labelled[i]->values.view(); }));
  WK_ASSIGN_OR_RETURN(const DistanceColumns columns,
                      DistanceColumns::Create(snapshot.settings(), comparison, values, job));
  SquareMatrix matrix(columns, values);
  WK_ASSIGN_OR_RETURN(const Classes classes, Classes::Of(plan, job));
  Evaluation evaluation;
  MeanAuc auc;
  HistogramBuilder histogram;

  const auto score = [&](size_t query, Record record, Job& worker) -> absl::Status {
    const size_t self = classes.query_places[query];
    std::vector<double> row(values.size());
    WK_RETURN_IF_ERROR(matrix.Row(self, row, worker));
    std::vector<double> within = {0};  // The query ranks itself too.
    std::vector<double> between;
    for (size_t i = 0; i < row.size(); ++i) {
      if (i == self) continue;
      if (classes.of_labelled[i] == classes.of_labelled[self]) {
        within.push_back(row[i]);
      } else {
        between.push_back(row[i]);
      }
    }
    WK_RETURN_IF_ERROR(Sort(std::span(within), std::less(), worker));
    WK_RETURN_IF_ERROR(Sort(std::span(between), std::less(), worker));
    const uint64_t half_wins = HalfWins(within, between);
    // Columns are in id order, so the first least distance is the one that a search returns.
    row[self] = std::numeric_limits<double>::infinity();
    const auto nearest = static_cast<size_t>(std::ranges::min_element(row) - row.begin());
    const std::span<const double> classmates = std::span(within).subspan(1);
    const bool error = classes.of_labelled[nearest] != classes.of_labelled[self];
    const size_t own = std::ranges::equal_range(classmates, row[nearest]).size();
    const size_t others = std::ranges::equal_range(between, row[nearest]).size();
    const Outcome outcome = Outcome::OfNearest(error, own, others);
    record([&] {
      evaluation.leave_one_out.Add(outcome);
      auc.Add(half_wins, within.size(), between.size());
      histogram.Add(classmates, between);
    });
    return absl::OkStatus();
  };
  WK_RETURN_IF_ERROR(ForEachQuery(plan, progress, job, score));
  evaluation.mean_roc_auc = auc.Value();
  evaluation.histogram = std::move(histogram).Finish();
  return evaluation;
}

}  // namespace warpkin::core
