#include "core/eval/recommend.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"

namespace warpkin::core {
namespace {

bool IsElastic(const MeasureScores& scores) { return scores.comparison.measure.takes_window(); }

Recommendation Candidate(const Comparison& comparison, size_t s, const Evaluation& evaluation) {
  return {comparison, s, evaluation.leave_one_out.error_rate(), evaluation.mean_roc_auc};
}

// The measure alone, and then under SNN if that has a score.
void AddCandidates(const MeasureScores& scores, std::vector<Recommendation>& candidates) {
  candidates.push_back(Candidate(scores.comparison, 0, scores.alone));
  if (scores.snn) candidates.push_back(Candidate(scores.comparison, scores.s, *scores.snn));
}

}  // namespace

const MeasureScores* BestElasticMeasure(std::span<const MeasureScores> measures) {
  const auto rank = [](const MeasureScores& scores) {
    return std::pair(scores.alone.leave_one_out.error_rate(), -scores.alone.mean_roc_auc);
  };
  const MeasureScores* best = nullptr;
  for (const MeasureScores& scores : measures) {
    if (!IsElastic(scores)) continue;
    if (best == nullptr || rank(scores) < rank(*best)) best = &scores;
  }
  return best;
}

Recommendation RecommendForClassifying(std::span<const MeasureScores> measures,
                                       std::span<const TunedWindow> tuned) {
  // In order of cost: lock-step measures, tuned windows, and then the window that was asked for.
  std::vector<Recommendation> candidates;
  for (const MeasureScores& scores : measures) {
    if (!IsElastic(scores)) candidates.push_back(Candidate(scores.comparison, 0, scores.alone));
  }
  for (const TunedWindow& window : tuned) {
    candidates.push_back({.comparison = window.comparison, .loo_error = window.loo_error});
  }
  for (const MeasureScores& scores : measures) AddCandidates(scores, candidates);

  Recommendation best = std::ranges::min(candidates, {}, &Recommendation::loo_error);
  best.mean_roc_auc.reset();
  best.reason =
      "no setting that was scored has fewer leave-one-out errors; among equals, lock-step "
      "measures come first, and then tuned windows";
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
