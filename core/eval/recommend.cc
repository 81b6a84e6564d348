#include "core/eval/recommend.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"

namespace warpkin::core {
namespace {

bool IsElastic(const MeasureScores& scores) { return scores.comparison.measure.takes_window(); }

Recommendation Scored(const Comparison& comparison, size_t s, const Evaluation& evaluation) {
  return {comparison, s, evaluation.leave_one_out.error_rate(), evaluation.mean_roc_auc};
}

// The measure alone, and then under SNN if that has a score.
void AddCandidates(const MeasureScores& scores, std::vector<Recommendation>& candidates) {
  candidates.push_back(Scored(scores.comparison, 0, scores.alone));
  if (scores.snn) candidates.push_back(Scored(scores.comparison, scores.s, *scores.snn));
}

}  // namespace

Recommendation RecommendForClassifying(std::span<const MeasureScores> measures) {
  // The lock-step measures cost least.
  std::vector<Recommendation> candidates;
  for (const MeasureScores& scores : measures) {
    if (!IsElastic(scores)) candidates.push_back(Scored(scores.comparison, 0, scores.alone));
  }
  for (const MeasureScores& scores : measures) AddCandidates(scores, candidates);

  Recommendation best = std::ranges::min(candidates, {}, &Recommendation::loo_error);
  best.mean_roc_auc.reset();
  best.reason =
      "no setting that was scored has fewer leave-one-out errors; among equals, lock-step "
      "measures come first";
  return best;
}

Recommendation RecommendForRanking(std::span<const MeasureScores> measures) {
  std::vector<Recommendation> candidates;
  for (const MeasureScores& scores : measures) AddCandidates(scores, candidates);
  Recommendation best = std::ranges::max(candidates, {}, &Recommendation::mean_roc_auc);
  best.reason = absl::StrCat("none of the ", candidates.size(),
                             " settings that have a mean ROC AUC has a higher one");
  return best;
}

}  // namespace warpkin::core
