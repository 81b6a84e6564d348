#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "core/eval/evaluate.h"
#include "core/measure/comparison.h"

// Chooses settings from the scores of several measures on one collection. Each function needs at
// least one measure, and among equals prefers the cheaper setting and then the earlier measure.
namespace warpkin::core {

// One measure, alone and under SNN. A score that would rest on ties is absent.
struct MeasureScores {
  Comparison comparison;
  Evaluation alone;
  std::optional<Sweep> sweep;
  size_t s = 0;  // The neighbourhood size of `snn`.
  std::optional<Evaluation> snn;
};

struct Recommendation {
  Comparison comparison;
  size_t s = 0;  // 0 for the measure alone.
  double loo_error = 0;
  std::optional<double> mean_roc_auc;  // Only a recommendation for ranking has one.
  std::string reason;
};

// The setting with the fewest leave-one-out errors.
Recommendation RecommendForClassifying(std::span<const MeasureScores> measures);

// The setting with the highest mean ROC AUC.
Recommendation RecommendForRanking(std::span<const MeasureScores> measures);

}  // namespace warpkin::core
