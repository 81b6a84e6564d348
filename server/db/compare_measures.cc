#include "server/db/compare_measures.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "core/eval/search_space.h"

namespace warpkin::server::db {
namespace {

class Comparer {
 public:
  Comparer(const View& view, const CompareOptions& options, const ProgressWriter& progress)
      : view_(view), options_(options), progress_(progress) {}

  absl::StatusOr<MeasureComparison> Run() && {
    const std::vector<core::Measure> measures =
        options_.measures.empty() ? core::LockStepFirst() : options_.measures;
    const core::Measure default_measure;
    const bool has_default = std::ranges::count(measures, default_measure) > 0;
    // Tuning covers the most cells, so a collection that is too large is refused before other work.
    if (options_.tune && has_default) {
      WK_ASSIGN_OR_RETURN(const core::Comparison comparison, ComparisonFor(default_measure));
      WK_RETURN_IF_ERROR(AddTuning(comparison));
    }

    absl::Status refusal;
    for (const core::Measure measure : measures) {
      const absl::Status status = AddScores(measure);
      if (status.ok()) continue;
      if (!absl::IsFailedPrecondition(status) && !absl::IsInvalidArgument(status)) return status;
      result_.omissions.push_back({measure, measure.name(), status});
      if (refusal.ok() || measure == default_measure) refusal = status;
    }
    if (result_.measures.empty()) return refusal;

    result_.for_ranking = core::RecommendForRanking(result_.measures);
    result_.for_classifying = core::RecommendForClassifying(result_.measures);
    if (options_.tune) WK_RETURN_IF_ERROR(AddChoice());
    return std::move(result_);
  }

 private:
  absl::StatusOr<core::Comparison> ComparisonFor(core::Measure measure) const {
    return core::Resolve(view_.settings(), core::ChoiceFor(measure, options_.parameters));
  }

  // Notes a score that rests on ties. Any other failure stays one.
  absl::Status OmitIfTied(core::Measure measure, std::string score, const absl::Status& failure) {
    if (!absl::IsFailedPrecondition(failure)) return failure;
    result_.omissions.push_back({measure, std::move(score), failure});
    return absl::OkStatus();
  }

  absl::Status AddTuning(const core::Comparison& comparison) {
    const core::Measure measure = comparison.measure;
    absl::StatusOr<Tuning> tuning = Tune(view_, comparison, options_.sample, progress_);
    if (!tuning.ok()) {
      return OmitIfTied(measure, "The best window for " + measure.name(), tuning.status());
    }
    result_.tunings.push_back(*std::move(tuning));
    return absl::OkStatus();
  }

  // Fails if the measure alone has no score.
  absl::Status AddScores(core::Measure measure) {
    WK_ASSIGN_OR_RETURN(const core::Comparison comparison, ComparisonFor(measure));
    WK_ASSIGN_OR_RETURN(Evaluation alone,
                        Evaluate(view_, {comparison}, options_.sample, progress_));
    core::MeasureScores scores{comparison, std::move(alone.scores)};
    WK_RETURN_IF_ERROR(AddSnnScores(scores));
    result_.coverage = alone.coverage;
    result_.measures.push_back(std::move(scores));
    return absl::OkStatus();
  }

  absl::Status AddSnnScores(core::MeasureScores& scores) {
    const core::Measure measure = scores.comparison.measure;
    const std::string under_snn = measure.name() + " under SNN";
    absl::StatusOr<SnnScores> snn =
        SweepAndEvaluateSnn(view_, scores.comparison, options_.s, options_.sample, progress_);
    if (!snn.ok()) return OmitIfTied(measure, under_snn, snn.status());
    scores.sweep = std::move(snn->sweep);
    scores.s = snn->s;
    if (!snn->evaluation.ok()) {
      return OmitIfTied(measure, absl::StrCat(under_snn, " at s = ", snn->s),
                        snn->evaluation.status());
    }
    scores.snn = *std::move(snn->evaluation);
    return absl::OkStatus();
  }

  // A recommendation is for queries, and those cannot override the collection's normalisation.
  absl::Status AddChoice() {
    const core::ChooseOptions options{.fixed = {.parameters = options_.parameters.parameters},
                                      .measures = options_.measures};
    absl::StatusOr<Choice> choice = Choose(view_, options, options_.sample, progress_);
    if (!choice.ok()) return OmitIfTied({}, "The choice of settings", choice.status());
    result_.candidates = std::move(choice->candidates);
    const auto best = std::ranges::find(result_.candidates, view_.settings().normalize,
                                        &core::ScoredSettings::normalize);
    const bool finished = best->leave_one_out.queries() == choice->coverage.queries;
    if (!finished || std::isnan(best->smoothed_error)) return absl::OkStatus();
    result_.for_classifying = {
        .comparison = best->comparison,
        .loo_error = best->leave_one_out.error_rate(),
        .reason =
            "under the collection's normalisation, no setting that was tried has a lower "
            "smoothed leave-one-out error"};
    const core::Measure measure = best->comparison.measure;
    if (!measure.takes_window() || measure == core::Measure()) return absl::OkStatus();
    return AddTuning(best->comparison);
  }

  const View& view_;
  const CompareOptions& options_;
  const ProgressWriter& progress_;
  MeasureComparison result_;
};

}  // namespace

absl::StatusOr<MeasureComparison> CompareMeasures(const View& view, const CompareOptions& options,
                                                  const ProgressWriter& progress) {
  if (options.s) WK_RETURN_IF_ERROR(core::ValidateNeighborhoodSize(*options.s, view.size()));
  return Comparer(view, options, progress).Run();
}

}  // namespace warpkin::server::db
