#pragma once

#include <cstddef>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/scheduler.h"
#include "core/eval/evaluation_plan.h"
#include "core/eval/histogram.h"
#include "core/eval/ties.h"
#include "core/snn/graph.h"

// How well a distance separates classes. `plan` comes from PlanEvaluation on the same snapshot.
// Unlabelled series are neither asked about nor ranked, but they count as shared neighbours.
// Memory grows with the number of series, besides that of a SquareMatrix. Progress counts queries.
// Ids break ties here, so check a score before giving it: by its tally, or by an SnnControl.
namespace warpkin::core {

struct Evaluation {
  // An error is a query whose nearest other labelled series is missing or of another class.
  ErrorTally leave_one_out;
  double mean_roc_auc = 0;
  // At most 64 bins. Under SNN, one bin for each of the s + 1 values of 1 - c/s.
  Histogram histogram;
};

absl::StatusOr<Evaluation> Evaluate(const Snapshot& snapshot, const Comparison& comparison,
                                    const EvaluationPlan& plan, const Progress& progress, Job& job);

// Every kind of SNN distance ranks alike, so none is named. `graph` must serve `s`.
absl::StatusOr<Evaluation> SnnEvaluate(const Graph& graph, size_t s, const EvaluationPlan& plan,
                                       const Progress& progress, Job& job);

struct NeighborhoodScore {
  size_t s = 0;
  double mean_roc_auc = 0;  // NaN if it is withheld.
};

struct Sweep {
  std::vector<NeighborhoodScore> curve;  // Every s from 1 to `max_s`.

  // The smallest with the highest score.
  size_t BestS() const;
};

// Costs about as much as one SnnEvaluate at `max_s`, which `graph` must serve.
absl::StatusOr<Sweep> SweepNeighborhoodSize(const Graph& graph, size_t max_s,
                                            const EvaluationPlan& plan, const Progress& progress,
                                            Job& job);

}  // namespace warpkin::core
