#include "client/report/collection_report.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "client/base/describe.h"
#include "client/report/studies/settings_study.h"
#include "common/status_macros.h"
#include "fmt/core.h"

namespace warpkin::report {
namespace {

std::string AsFlags(const Comparison& comparison) {
  std::string flags = "--measure " + comparison.measure;
  if (!comparison.window.empty()) flags += " --window " + comparison.window;
  for (const ParameterField& field : kParameterFields) {
    const std::optional<double> value = comparison.*field.member;
    if (value) flags += fmt::format(" --{} {}", field.name, *value);
  }
  return flags;
}

std::vector<Cell> RowOf(std::string goal, const Recommendation& recommendation) {
  std::string flags = AsFlags(recommendation.comparison);
  if (recommendation.snn) flags += fmt::format(" --snn {}", recommendation.snn->s);
  const std::optional<double> auc = recommendation.mean_roc_auc;
  return {std::move(goal), std::move(flags), Percent(recommendation.loo_error),
          auc ? Fixed(*auc, 4) : Cell()};
}

DataTable Recommendations(const MeasureComparison& result) {
  return {"recommendations",
          {{"goal", "To"}, {"flags", "Use"}, {"loo_error", "Error"}, {"mean_roc_auc", "AUC"}},
          {RowOf("classify", result.for_classifying), RowOf("rank", result.for_ranking)}};
}

// Empty if no measure is elastic.
std::string WindowSentence(const std::vector<MeasureScores>& measures) {
  for (const MeasureScores& scores : measures) {
    const std::string& window = scores.alone.settings.comparison.window;
    if (!window.empty()) return fmt::format("The elastic measures use a window of {}. ", window);
  }
  return "";
}

std::vector<Figure> DrawTunings(const std::vector<Tuning>& tunings, MeasureColors& colors) {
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
      chart->curves.push_back({measure, points, colors.Of(measure)});
      chart->curves.push_back(
          {fmt::format("best: {}%", best), {points[best]}, colors.Of(measure), Stroke::kDots});
    }
  }
  return {Draw(accuracy), Draw(work)};
}

}  // namespace

absl::StatusOr<Page> ReportOn(const RemoteCollection& remote, const CompareOptions& options) {
  WK_ASSIGN_OR_RETURN(const MeasureComparison result,
                      remote.client.CompareMeasures(remote.name, options, remote.progress));
  const auto best_ranker =
      std::ranges::find(result.measures, result.for_ranking.comparison.measure, MeasureOf);
  if (best_ranker == result.measures.end()) {
    return absl::InternalError("the server recommends a measure that it has not scored");
  }
  WK_ASSIGN_OR_RETURN(const auto matrices, DrawMatrices(remote, *best_ranker));
  MeasureColors colors;
  const Figure sweeps = DrawSweeps("AUC under SNN against s", result.measures, colors);

  Page page("Warpkin report on " + remote.name);
  page.Paragraph(
      Describe(result.trial) +
      ". Error is the share of series whose nearest other series has another label. AUC "
      "is the mean ROC AUC of each series' ranking of all series: 1 puts its whole class "
      "first, and 0.5 is chance.");
  page.Section("Recommended settings");
  page.Add(Recommendations(result));
  page.Paragraph(fmt::format("To classify: {}. To rank: {}.", result.for_classifying.reason,
                             result.for_ranking.reason));
  page.Paragraph(
      "These scores come from the series that chose the settings, so expect a little less on new "
      "ones.");
  AddSettingsStudy(result, page);
  if (!result.tunings.empty()) {
    page.Section("The window");
    page.Paragraph(
        "A wider window allows more warping and costs more. The best is the narrowest with the "
        "fewest errors. Curves on this page have gaps where a score would rest on tied distances.");
    page.Add(DrawTunings(result.tunings, colors));
  }
  page.Section("The measures, alone and under SNN");
  page.Paragraph(
      WindowSentence(result.measures) +
      "SNN, the shared-nearest-neighbour distance, is "
      "shown at the neighbourhood size s with the highest AUC. Contrast is the gap between the "
      "mean distances between and within classes, in standard deviations.");
  page.Add(ScoreTable("measures", result.measures));
  for (const Omission& omission : result.omissions) {
    page.Note(OmissionNote(omission.score, omission.reason));
  }
  page.Add({sweeps});
  page.Section("Distances within and between classes");
  page.Paragraph(
      "The less the two overlap, the better a distance separates the classes. Under SNN, pairs "
      "that share no neighbour lie at 1; their bar may be cut, and the legend gives its height.");
  page.Add(DrawHistograms(result.measures));
  page.Section("Distance matrices");
  page.Paragraph(
      "Rows and columns are ordered by class and dark is near, so a good distance shows dark "
      "squares along the diagonal.");
  page.Add(matrices);
  return page;
}

}  // namespace warpkin::report
