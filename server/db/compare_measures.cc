#include "server/db/compare_measures.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"

namespace warpkin::server::db {
namespace {

std::vector<core::Measure> LockStepFirst() {
  std::vector<core::Measure> measures = core::Measure::All();
  const auto place = [](core::Measure measure) {
    return std::pair(measure.takes_window(), measure.index());
  };
  std::ranges::sort(measures, {}, place);
  return measures;
}

// `measure` with those of `parameters` that it takes.
core::ComparisonChoice ChoiceFor(core::Measure measure, const core::ComparisonChoice& parameters) {
  core::ComparisonChoice choice{.measure = measure};
  if (measure.takes_window()) choice.window = parameters.window;
  for (const core::Parameter& parameter : measure.parameters()) {
    const std::optional<double> value = parameters.parameters.Get(parameter.name);
    if (value) choice.parameters.Set(parameter.name, *value);
  }
  return choice;
}

class Comparer {
 public:
  Comparer(const View& view, const CompareOptions& options, const ProgressWriter& progress)
      : view_(view), options_(options), progress_(progress) {}

  absl::StatusOr<MeasureComparison> Run() && {
    const std::vector<core::Measure> measures =
        options_.measures.empty() ? LockStepFirst() : options_.measures;
    const core::Measure default_measure;
    const bool has_default = std::ranges::count(measures, default_measure) > 0;
    // Tuning covers the most cells, so a collection that is too large is refused before other work.
    if (options_.tune && has_default) WK_RETURN_IF_ERROR(AddTuning(default_measure));

    absl::Status refusal;
    for (const core::Measure measure : measures) {
      const absl::Status status = AddScores(measure);
      if (status.ok()) continue;
      if (!absl::IsFailedPrecondition(status) && !absl::IsInvalidArgument(status)) return status;
      result_.omissions.push_back({measure, measure.name(), status});
      if (refusal.ok() || measure == default_measure) refusal = status;
    }
    if (result_.measures.empty()) return refusal;

    const core::MeasureScores* best = core::BestElasticMeasure(result_.measures);
    if (options_.tune && best != nullptr && best->comparison.measure != default_measure) {
      WK_RETURN_IF_ERROR(AddTuning(best->comparison.measure));
    }
    Recommend();
    return std::move(result_);
  }

 private:
  absl::StatusOr<core::Comparison> ComparisonFor(core::Measure measure) const {
    return core::Resolve(view_.settings(), ChoiceFor(measure, options_.parameters));
  }

  // Notes a score that rests on ties. Any other failure stays one.
  absl::Status OmitIfTied(core::Measure measure, std::string score, const absl::Status& failure) {
    if (!absl::IsFailedPrecondition(failure)) return failure;
    result_.omissions.push_back({measure, std::move(score), failure});
    return absl::OkStatus();
  }

  absl::Status AddTuning(core::Measure measure) {
    WK_ASSIGN_OR_RETURN(const core::Comparison comparison, ComparisonFor(measure));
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

  void Recommend() {
    std::vector<core::TunedWindow> tuned;
    tuned.reserve(result_.tunings.size());
    for (const Tuning& tuning : result_.tunings) {
      tuned.push_back({tuning.best, tuning.curve[tuning.best_percent].error_rate});
    }
    result_.for_classifying = core::RecommendForClassifying(result_.measures, tuned);
    result_.for_ranking = core::RecommendForRanking(result_.measures);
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
