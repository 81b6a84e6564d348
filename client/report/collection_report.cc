#include "client/report/collection_report.h"

#include <algorithm>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "client/base/describe.h"
#include "common/status_macros.h"
#include "fmt/core.h"

namespace warpkin::report {
namespace {

struct Findings {
  std::vector<MeasureScore> scores;
  Omissions omissions;
  std::vector<Tuning> tunings;  // Of DTW, and of the elastic measure that errs least.
};

bool Elastic(const MeasureScore& score) { return !score.comparison().window.empty(); }

// Lower is more worth tuning: elastic measures, then few errors, then a high AUC.
std::tuple<bool, double, double> Demerit(const MeasureScore& score) {
  return {!Elastic(score), score.alone.loo_error, -score.alone.mean_roc_auc};
}

const Evaluation& BetterRanking(const MeasureScore& score) {
  return *std::ranges::max(score.evaluations(), {}, &Evaluation::mean_roc_auc);
}

const MeasureScore& BestRanker(const Findings& findings) {
  return *std::ranges::max_element(findings.scores, {}, [](const MeasureScore& score) {
    return BetterRanking(score).mean_roc_auc;
  });
}

// If no measure has a score, fails as DTW does.
absl::Status ScoreMeasures(const Subject& subject, const Comparison& parameters,
                           Findings& findings) {
  absl::Status dtw_refusal;
  for (const std::string_view measure : kMeasures) {
    absl::StatusOr<MeasureScore> score =
        ScoreMeasure(subject, ComparisonFor(measure, parameters), findings.omissions);
    if (score.ok()) {
      findings.scores.push_back(*std::move(score));
      continue;
    }
    // Every collection allows DTW, so there an invalid argument is the request's.
    const bool disallowed = measure != "dtw" && absl::IsInvalidArgument(score.status());
    if (!disallowed && !absl::IsFailedPrecondition(score.status())) return score.status();
    if (measure == "dtw") dtw_refusal = score.status();
    findings.omissions.Add(measure, score.status());
  }
  return findings.scores.empty() ? dtw_refusal : absl::OkStatus();
}

absl::Status Tune(const Subject& subject, Comparison comparison, Findings& findings) {
  comparison.window.clear();
  WK_ASSIGN_OR_RETURN(
      std::optional<Tuning> tuning,
      findings.omissions.Tolerate(
          "The best window for " + comparison.measure,
          subject.client.Tune(subject.collection, {comparison, subject.sample}, subject.progress)));
  if (tuning.has_value()) findings.tunings.push_back(*std::move(tuning));
  return absl::OkStatus();
}

absl::StatusOr<Findings> Investigate(const Subject& subject, const Comparison& parameters) {
  Findings findings;
  // Tuning covers the most cells, so a collection that is too large is refused before other work.
  WK_RETURN_IF_ERROR(Tune(subject, {.measure = "dtw"}, findings));
  WK_RETURN_IF_ERROR(ScoreMeasures(subject, parameters, findings));
  const MeasureScore& leader = *std::ranges::min_element(findings.scores, {}, Demerit);
  if (Elastic(leader) && leader.comparison().measure != "dtw") {
    WK_RETURN_IF_ERROR(Tune(subject, leader.comparison(), findings));
  }
  return findings;
}

std::string AsFlags(const Comparison& comparison) {
  std::string flags = "--measure " + comparison.measure;
  if (!comparison.window.empty()) flags += " --window " + comparison.window;
  for (const ParameterField& field : kParameterFields) {
    const std::optional<double> value = comparison.*field.member;
    if (value) flags += fmt::format(" --{} {}", field.name, *value);
  }
  return flags;
}

std::string AsFlags(const Evaluation& evaluation) {
  const std::string flags = AsFlags(evaluation.settings.comparison);
  return evaluation.snn.has_value() ? fmt::format("{} --snn {}", flags, evaluation.snn->s) : flags;
}

DataTable Recommendations(const Findings& findings) {
  // In order of cost, so that the cheapest of equally good settings wins.
  std::vector<std::pair<double, std::string>> classifiers;
  for (const MeasureScore& score : findings.scores) {
    if (!Elastic(score))
      classifiers.emplace_back(score.alone.loo_error, AsFlags(score.comparison()));
  }
  for (const Tuning& tuning : findings.tunings) {
    classifiers.emplace_back(tuning.curve[tuning.best_window_percent].loo_error,
                             AsFlags(tuning.settings.comparison));
  }
  for (const MeasureScore& score : findings.scores) {
    for (const Evaluation* evaluation : score.evaluations()) {
      classifiers.emplace_back(evaluation->loo_error, AsFlags(*evaluation));
    }
  }
  const auto& [error, classifier] =
      *std::ranges::min_element(classifiers, {}, &std::pair<double, std::string>::first);
  const Evaluation& ranking = BetterRanking(BestRanker(findings));
  return {
      "recommendations",
      {{"goal", "To"}, {"flags", "Use"}, {"loo_error", "Error"}, {"mean_roc_auc", "AUC"}},
      {{{"classify"}, classifier, Percent(error), {}},
       {{"rank"}, AsFlags(ranking), Percent(ranking.loo_error), Fixed(ranking.mean_roc_auc, 4)}}};
}

std::vector<Figure> DrawTunings(const std::vector<Tuning>& tunings) {
  LineChart accuracy = AccuracyChart("Accuracy against window");
  LineChart work{.title = "Work against window",
                 .x = accuracy.x,
                 .y = {.label = "matrix cells computed", .min = 0, .unit = "%"}};
  for (const Tuning& tuning : tunings) {
    const std::string& measure = tuning.settings.comparison.measure;
    std::vector<Point> shares;
    shares.reserve(tuning.curve.size());
    for (const WindowScore& score : tuning.curve) {
      shares.push_back({static_cast<double>(score.percent), 100 * score.cell_share});
    }
    for (auto [chart, points] :
         {std::pair(&accuracy, AccuracyCurve(tuning)), std::pair(&work, shares)}) {
      const int best = tuning.best_window_percent;
      chart->curves.push_back({measure, points, MeasureColor(measure)});
      chart->curves.push_back(
          {fmt::format("best: {}%", best), {points[best]}, MeasureColor(measure), Stroke::kDots});
    }
  }
  return {Draw(accuracy), Draw(work)};
}

}  // namespace

absl::StatusOr<Page> ReportOn(const Subject& subject, const Comparison& parameters) {
  WK_ASSIGN_OR_RETURN(const Findings findings, Investigate(subject, parameters));
  WK_ASSIGN_OR_RETURN(const auto matrices, DrawMatrices(subject, BestRanker(findings)));

  Page page("Warpkin report on " + subject.collection);
  page.Paragraph(
      Describe(findings.scores.front().alone.trial) +
      ". Error is the share of series whose nearest other series has another label. AUC "
      "is the mean ROC AUC of each series' ranking of all series: 1 puts its whole class "
      "first, and 0.5 is chance.");
  page.Section("Recommended settings");
  page.Add(Recommendations(findings));
  page.Paragraph(
      "These scores come from the series that chose the settings, so expect a little less on new "
      "ones.");
  if (!findings.tunings.empty()) {
    page.Section("The window");
    page.Paragraph(
        "A wider window allows more warping and costs more. The best is the narrowest with the "
        "fewest errors. Curves on this page have gaps where a score would rest on tied distances.");
    page.Add(DrawTunings(findings.tunings));
  }
  page.Section("The measures, alone and under SNN");
  const auto elastic = std::ranges::find_if(findings.scores, Elastic);
  const std::string window =
      elastic == findings.scores.end()
          ? ""
          : fmt::format("The elastic measures use a window of {}. ", elastic->comparison().window);
  page.Paragraph(
      window +
      "SNN, the shared-nearest-neighbour distance, is "
      "shown at the neighbourhood size s with the highest AUC. Contrast is the gap between the "
      "mean distances between and within classes, in standard deviations.");
  page.Add(ScoreTable("measures", findings.scores));
  findings.omissions.ExplainOn(page);
  page.Add({DrawSweeps("AUC under SNN against s", findings.scores)});
  page.Section("Distances within and between classes");
  page.Paragraph(
      "The less the two overlap, the better a distance separates the classes. Under SNN, pairs "
      "that share no neighbour lie at 1; their bar may be cut, and the legend gives its height.");
  page.Add(DrawHistograms(findings.scores));
  page.Section("Distance matrices");
  page.Paragraph(
      "Rows and columns are ordered by class and dark is near, so a good distance shows dark "
      "squares along the diagonal.");
  page.Add(matrices);
  return page;
}

}  // namespace warpkin::report
