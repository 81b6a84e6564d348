// The long calls that end in one result: graphs, evaluation and tuning.
#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "common/stopwatch.h"
#include "core/eval/search_space.h"
#include "server/api/decode.h"
#include "server/api/encode.h"
#include "server/api/handlers/handlers.h"
#include "server/db/compare_measures.h"
#include "server/db/jobs.h"
#include "server/db/settings_change.h"

namespace warpkin::server::handlers {
namespace {

absl::StatusOr<core::Sample> DecodeSample(const v1::Sample& wire) {
  WK_RETURN_IF_ERROR(RequireAtLeast("the sample size", wire.size(), 0));
  return core::Sample{static_cast<size_t>(wire.size()), wire.seed()};
}

void EncodeCoverage(const db::Coverage& coverage, const core::Sample& sample, v1::Trial& wire) {
  wire.set_labelled_count(static_cast<int64_t>(coverage.labelled));
  wire.set_class_count(static_cast<int64_t>(coverage.classes));
  wire.set_query_count(static_cast<int64_t>(coverage.queries));
  wire.set_sampled(coverage.queries < coverage.labelled);
  if (wire.sampled()) wire.set_seed(sample.seed);
}

void EncodeScores(const core::Evaluation& evaluation, v1::EvaluateResponse& wire) {
  wire.set_errors(static_cast<int64_t>(evaluation.leave_one_out.errors()));
  wire.set_loo_error(evaluation.leave_one_out.error_rate());
  wire.set_mean_roc_auc(evaluation.mean_roc_auc);
  const core::Histogram& histogram = evaluation.histogram;
  v1::Histogram& bins = *wire.mutable_histogram();
  bins.set_bin_width(histogram.bin_width);
  bins.mutable_within()->Add(histogram.within.begin(), histogram.within.end());
  bins.mutable_between()->Add(histogram.between.begin(), histogram.between.end());
  const std::optional<double> contrast = core::Contrast(histogram);
  if (contrast) wire.set_contrast(*contrast);
}

void EncodeScores(const db::Tuning& tuning, v1::TuneResponse& wire) {
  for (const db::WindowScore& score : tuning.curve) {
    v1::WindowScore& point = *wire.add_curve();
    point.set_percent(score.percent);
    point.set_errors(static_cast<int64_t>(score.errors));
    point.set_loo_error(score.error_rate);
    point.set_cell_share(score.cell_share);
  }
  wire.set_best_window_percent(tuning.best_percent);
}

void EncodeScores(const core::Sweep& sweep, v1::SweepSnnResponse& wire) {
  for (const core::NeighborhoodScore& score : sweep.curve) {
    v1::SnnScore& point = *wire.add_curve();
    point.set_s(static_cast<int>(score.s));
    point.set_mean_roc_auc(score.mean_roc_auc);
  }
  wire.set_best_s(static_cast<int>(sweep.BestS()));
}

absl::StatusOr<db::CompareOptions> DecodeOptions(const v1::CompareMeasuresRequest& request) {
  db::CompareOptions options{.tune = !request.skip_tuning()};
  WK_ASSIGN_OR_RETURN(options.parameters, DecodeChoice(request.parameters()));
  if (options.parameters.measure) {
    return absl::InvalidArgumentError("`parameters` takes no measure; name it in `measures`");
  }
  for (const std::string& name : request.measures()) {
    WK_ASSIGN_OR_RETURN(const core::Measure measure, core::Measure::Parse(name));
    if (std::ranges::count(options.measures, measure) > 0) {
      return absl::InvalidArgumentError("the measure " + measure.name() + " is named twice");
    }
    options.measures.push_back(measure);
  }
  WK_ASSIGN_OR_RETURN(options.sample, DecodeSample(request.sample()));
  if (request.has_s()) {
    WK_RETURN_IF_ERROR(RequireAtLeast("s", request.s(), 1));
    options.s = request.s();
  }
  return options;
}

// Fills the reply of one job within a comparison of measures.
template <class Scores, class Response>
void EncodePart(const db::View& view, const core::Comparison& comparison, const Scores& scores,
                const v1::Trial& trial, Response& wire) {
  EncodeScores(scores, wire);
  *wire.mutable_trial() = trial;
  Encode(view, comparison, *wire.mutable_settings());
}

void EncodeMeasure(const db::View& view, const core::MeasureScores& scores, const v1::Trial& trial,
                   v1::MeasureScores& wire) {
  const core::Comparison& comparison = scores.comparison;
  EncodePart(view, comparison, scores.alone, trial, *wire.mutable_alone());
  if (scores.sweep) EncodePart(view, comparison, *scores.sweep, trial, *wire.mutable_sweep());
  if (!scores.snn) return;
  EncodeScores(*scores.snn, *wire.mutable_snn());
  *wire.mutable_snn()->mutable_trial() = trial;
  Echo(view, {comparison, core::Snn{scores.s}}, *wire.mutable_snn());
}

void EncodeOmission(const db::Omission& omission, v1::Omission& wire) {
  wire.set_measure(omission.measure.name());
  wire.set_score(omission.score);
  wire.set_reason(std::string(omission.refusal.message()));
  wire.set_ties(absl::IsFailedPrecondition(omission.refusal));
}

void EncodeRecommendation(const core::Recommendation& recommendation, v1::Recommendation& wire) {
  Encode(recommendation.comparison, *wire.mutable_comparison());
  if (recommendation.s > 0) wire.mutable_snn()->set_s(static_cast<int>(recommendation.s));
  wire.set_loo_error(recommendation.loo_error);
  if (recommendation.mean_roc_auc) wire.set_mean_roc_auc(*recommendation.mean_roc_auc);
  wire.set_reason(recommendation.reason);
}

template <class Response>
void EncodeCandidates(const std::vector<core::ScoredSettings>& candidates, Response& response) {
  for (const core::ScoredSettings& candidate : candidates) {
    v1::Candidate& wire = *response.add_candidates();
    Encode(candidate.comparison, *wire.mutable_comparison());
    wire.set_normalize(EncodeEnum<v1::Normalize>(candidate.normalize));
    const core::ErrorTally& tally = candidate.leave_one_out;
    const bool withheld = std::isnan(candidate.smoothed_error);
    wire.set_query_count(static_cast<int64_t>(tally.queries()));
    wire.set_errors(static_cast<int64_t>(withheld ? tally.queries() : tally.errors()));
    wire.set_loo_error(withheld ? candidate.smoothed_error : tally.error_rate());
    wire.set_smoothed_error(candidate.smoothed_error);
  }
}

// This and the next fill the reply's scores, and return what `apply` would change.
absl::StatusOr<db::SettingsChange> TuneWindow(const db::View& view, const v1::TuneRequest& request,
                                              const core::Sample& sample,
                                              const db::ProgressWriter& progress,
                                              v1::TuneResponse& response) {
  if (!request.comparison().window().empty()) {
    return absl::InvalidArgumentError("tuning tries every window, so it takes none");
  }
  if (request.normalize() != v1::NORMALIZE_UNSPECIFIED) {
    return absl::InvalidArgumentError("tuning takes `normalize` only with `all`");
  }
  WK_ASSIGN_OR_RETURN(core::ComparisonChoice choice, DecodeChoice(request.comparison()));
  WK_ASSIGN_OR_RETURN(const core::Comparison comparison, core::Resolve(view.settings(), choice));
  WK_ASSIGN_OR_RETURN(const db::Tuning tuning, db::Tune(view, comparison, sample, progress));
  EncodeScores(tuning, response);
  EncodeCoverage(tuning.coverage, sample, *response.mutable_trial());
  choice.measure = tuning.best.measure;
  choice.window = tuning.best.window;
  return db::SettingsChange{.comparison = choice};
}

absl::StatusOr<db::SettingsChange> TuneAll(const db::View& view, const v1::TuneRequest& request,
                                           const core::Sample& sample,
                                           const db::ProgressWriter& progress,
                                           v1::TuneResponse& response) {
  core::ChooseOptions options;
  WK_ASSIGN_OR_RETURN(options.fixed, DecodeChoice(request.comparison()));
  WK_ASSIGN_OR_RETURN(options.normalize, DecodeNormalize(request.normalize()));
  WK_ASSIGN_OR_RETURN(const db::Choice choice, db::Choose(view, options, sample, progress));
  EncodeCandidates(choice.candidates, response);
  EncodeCoverage(choice.coverage, sample, *response.mutable_trial());
  const core::ScoredSettings& chosen = choice.candidates.front();
  const core::Comparison& best = chosen.comparison;
  if (best.measure.takes_window() && !options.fixed.window) {
    WK_ASSIGN_OR_RETURN(db::Tuning tuning,
                        db::Tune(view, best, sample, progress, chosen.normalize));
    // The radius of a percentage at a length of 100 is that percentage.
    tuning.best_percent = best.window.RadiusFor(100);
    EncodeScores(tuning, response);
  }
  return db::SettingsChange{
      .comparison = core::ChoiceFor(best.measure, {best.measure, best.window, best.parameters}),
      .normalize = chosen.normalize};
}

}  // namespace

absl::Status BuildGraph(Call& call, const v1::BuildGraphRequest& request,
                        Writer<v1::BuildGraphResponse> write) {
  const Stopwatch stopwatch;
  WK_ASSIGN_OR_RETURN(const auto view, db::View::OfSeries(call, request.collection()));
  WK_ASSIGN_OR_RETURN(const db::DistanceSpec distance, DistanceOf(request, view));
  WK_RETURN_IF_ERROR(RequireAtLeast("s", request.s(), 1));
  WK_ASSIGN_OR_RETURN(const db::ReadyGraph graph,
                      db::BuildGraph(view, distance.comparison, request.s(), ProgressTo(write)));
  v1::BuildGraphResponse response;
  Encode(graph.info, *response.mutable_graph());
  Encode(graph.stats, stopwatch.Seconds(), *response.mutable_report());
  return write(response);
}

absl::Status DropGraphs(Call& call, const v1::DropGraphsRequest& request,
                        v1::DropGraphsResponse& response) {
  std::optional<core::ComparisonChoice> choice;
  if (request.comparison().ByteSizeLong() > 0) {
    WK_ASSIGN_OR_RETURN(choice, DecodeChoice(request.comparison()));
  }
  WK_ASSIGN_OR_RETURN(const size_t dropped, db::DropGraphs(call, request.collection(), choice));
  response.set_dropped(static_cast<int>(dropped));
  return absl::OkStatus();
}

absl::Status Evaluate(Call& call, const v1::EvaluateRequest& request,
                      Writer<v1::EvaluateResponse> write) {
  const Stopwatch stopwatch;
  WK_ASSIGN_OR_RETURN(const auto view, db::View::OfSeries(call, request.collection()));
  WK_ASSIGN_OR_RETURN(const db::DistanceSpec distance, DistanceOf(request, view));
  WK_ASSIGN_OR_RETURN(const core::Sample sample, DecodeSample(request.sample()));
  WK_ASSIGN_OR_RETURN(const db::Evaluation evaluation,
                      db::Evaluate(view, distance, sample, ProgressTo(write)));
  v1::EvaluateResponse response;
  EncodeScores(evaluation.scores, response);
  EncodeCoverage(evaluation.coverage, sample, *response.mutable_trial());
  Echo(view, distance, response);
  response.set_seconds(stopwatch.Seconds());
  return write(response);
}

absl::Status Tune(Call& call, const v1::TuneRequest& request, Writer<v1::TuneResponse> write) {
  const Stopwatch stopwatch;
  if (request.apply() && call.read_only()) return NeedsFullKey();
  WK_ASSIGN_OR_RETURN(const auto view, db::View::OfSeries(call, request.collection()));
  WK_ASSIGN_OR_RETURN(const core::Sample sample, DecodeSample(request.sample()));
  v1::TuneResponse response;
  const auto tune = request.all() ? TuneAll : TuneWindow;
  WK_ASSIGN_OR_RETURN(const db::SettingsChange change,
                      tune(view, request, sample, ProgressTo(write), response));
  WK_ASSIGN_OR_RETURN(const core::Settings best, db::Changed(view.settings(), view.kind(), change));
  if (request.apply()) {
    WK_RETURN_IF_ERROR(db::ChangeSettings(call, request.collection(), change).status());
  }
  Encode(best, view.kind(), best.comparison, *response.mutable_settings());
  response.set_applied(request.apply());
  response.set_seconds(stopwatch.Seconds());
  return write(response);
}

absl::Status SweepSnn(Call& call, const v1::SweepSnnRequest& request,
                      Writer<v1::SweepSnnResponse> write) {
  const Stopwatch stopwatch;
  WK_ASSIGN_OR_RETURN(const auto view, db::View::OfSeries(call, request.collection()));
  WK_ASSIGN_OR_RETURN(const db::DistanceSpec distance, DistanceOf(request, view));
  std::optional<size_t> max_s;
  if (request.has_max_s()) {
    WK_RETURN_IF_ERROR(RequireAtLeast("max_s", request.max_s(), 1));
    max_s = request.max_s();
  }
  WK_ASSIGN_OR_RETURN(const core::Sample sample, DecodeSample(request.sample()));
  WK_ASSIGN_OR_RETURN(const db::Sweep sweep,
                      db::SweepSnn(view, distance.comparison, max_s, sample, ProgressTo(write)));
  v1::SweepSnnResponse response;
  EncodeScores(sweep.scores, response);
  EncodeCoverage(sweep.coverage, sample, *response.mutable_trial());
  Encode(view, distance.comparison, *response.mutable_settings());
  response.set_seconds(stopwatch.Seconds());
  return write(response);
}

absl::Status CompareMeasures(Call& call, const v1::CompareMeasuresRequest& request,
                             Writer<v1::CompareMeasuresResponse> write) {
  const Stopwatch stopwatch;
  WK_ASSIGN_OR_RETURN(const auto view, db::View::OfSeries(call, request.collection()));
  WK_ASSIGN_OR_RETURN(const db::CompareOptions options, DecodeOptions(request));
  WK_ASSIGN_OR_RETURN(const db::MeasureComparison result,
                      db::CompareMeasures(view, options, ProgressTo(write)));
  v1::CompareMeasuresResponse response;
  EncodeCoverage(result.coverage, options.sample, *response.mutable_trial());
  for (const core::MeasureScores& scores : result.measures) {
    EncodeMeasure(view, scores, response.trial(), *response.add_measures());
  }
  for (const db::Tuning& tuning : result.tunings) {
    EncodePart(view, tuning.best, tuning, response.trial(), *response.add_tunings());
  }
  for (const db::Omission& omission : result.omissions) {
    EncodeOmission(omission, *response.add_omissions());
  }
  EncodeCandidates(result.candidates, response);
  EncodeRecommendation(result.for_classifying, *response.mutable_for_classifying());
  EncodeRecommendation(result.for_ranking, *response.mutable_for_ranking());
  response.set_seconds(stopwatch.Seconds());
  return write(response);
}

}  // namespace warpkin::server::handlers
