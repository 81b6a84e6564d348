#include "client/cli/report/collection_report.h"

#include <algorithm>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "client/cli/render/replies.h"
#include "core/base/status_macros.h"
#include "fmt/core.h"

namespace warpkin::cli {
namespace {

struct Findings {
  std::vector<MeasureScore> scores;
  std::vector<std::string> refusals;
  std::vector<Tuning> tunings;  // Of DTW, and of the elastic measure that errs least.
};

bool Elastic(const MeasureScore& score) { return !score.comparison().window.empty(); }

// Lower is more worth tuning: elastic measures, then few errors, then a high AUC.
std::tuple<bool, double, double> Demerit(const MeasureScore& score) {
  return {!Elastic(score), score.alone.loo_error, -score.alone.mean_roc_auc};
}

double BestAuc(const MeasureScore& score) {
  return std::max(score.alone.mean_roc_auc, score.snn.mean_roc_auc);
}

const MeasureScore& BestRanker(const Findings& findings) {
  return *std::ranges::max_element(findings.scores, {}, BestAuc);
}

absl::Status ScoreMeasures(const Subject& subject, const Comparison& parameters,
                           Findings& findings) {
  for (const std::string_view measure : kMeasures) {
    absl::StatusOr<MeasureScore> score = ScoreMeasure(subject, ComparisonFor(measure, parameters));
    if (score.ok()) {
      findings.scores.push_back(*std::move(score));
      continue;
    }
    // Every collection allows DTW, so its refusal is of the request.
    if (measure == "dtw" || !absl::IsInvalidArgument(score.status())) return score.status();
    findings.refusals.push_back(
        fmt::format("{} is left out: {}.", measure, std::string(score.status().message())));
  }
  return absl::OkStatus();
}

absl::Status Tune(const Subject& subject, Comparison comparison, Findings& findings) {
  comparison.window.clear();
  WK_ASSIGN_OR_RETURN(
      findings.tunings.emplace_back(),
      subject.client.Tune(subject.collection, {comparison, subject.sample}, subject.progress));
  return absl::OkStatus();
}

absl::StatusOr<Findings> Investigate(const Subject& subject, const Comparison& parameters) {
  Findings findings;
  // Tuning covers the most cells, so a collection that is too large is refused before other work.
  WK_RETURN_IF_ERROR(Tune(subject, {.measure = "dtw"}, findings));
  WK_RETURN_IF_ERROR(ScoreMeasures(subject, parameters, findings));
  const Comparison& leader = std::ranges::min_element(findings.scores, {}, Demerit)->comparison();
  if (leader.measure != "dtw") WK_RETURN_IF_ERROR(Tune(subject, leader, findings));
  return findings;
}

std::string AsFlags(const Comparison& comparison) {
  std::string flags = "--measure " + comparison.measure;
  if (!comparison.window.empty()) flags += " --window " + comparison.window;
  if (comparison.epsilon.has_value()) flags += fmt::format(" --epsilon {}", *comparison.epsilon);
  if (comparison.gap.has_value()) flags += fmt::format(" --gap {}", *comparison.gap);
  return flags;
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
  const auto with_snn = [](const MeasureScore& score) {
    return fmt::format("{} --snn {}", AsFlags(score.comparison()), score.s());
  };
  for (const MeasureScore& score : findings.scores) {
    classifiers.emplace_back(score.snn.loo_error, with_snn(score));
  }
  const auto& [error, classifier] =
      *std::ranges::min_element(classifiers, {}, &std::pair<double, std::string>::first);
  const MeasureScore& ranker = BestRanker(findings);
  const bool snn_helps = ranker.snn.mean_roc_auc > ranker.alone.mean_roc_auc;
  return {"recommendations",
          {{"goal", "To"}, {"flags", "Use"}, {"loo_error", "Error"}, {"mean_roc_auc", "AUC"}},
          {{{"classify"}, classifier, Percent(error), {}},
           {{"rank"},
            snn_helps ? with_snn(ranker) : AsFlags(ranker.comparison()),
            Percent((snn_helps ? ranker.snn : ranker.alone).loo_error),
            Fixed(BestAuc(ranker), 4)}}};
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
  const Evaluation& dtw = std::ranges::find_if(findings.scores, Elastic)->alone;

  Page page("Warpkin report on " + subject.collection);
  page.Paragraph(
      Describe(dtw.trial) +
      ". Error is the share of series whose nearest other series has another label. AUC "
      "is the mean ROC AUC of each series' ranking of all series: 1 puts its whole class "
      "first, and 0.5 is chance.");
  page.Section("Recommended settings");
  page.Add(Recommendations(findings));
  page.Paragraph(
      "These scores come from the series that chose the settings, so expect a little less on new "
      "ones.");
  page.Section("The window");
  page.Paragraph(
      "A wider window allows more warping and costs more. The best is the narrowest with the "
      "fewest errors.");
  page.Add(DrawTunings(findings.tunings));
  page.Section("The measures, alone and under SNN");
  page.Paragraph(fmt::format(
      "The elastic measures use a window of {}. SNN, the shared-nearest-neighbour distance, is "
      "shown at the neighbourhood size s with the highest AUC. Contrast is the gap between the "
      "mean distances between and within classes, in standard deviations.",
      dtw.settings.comparison.window));
  page.Add(ScoreTable("measures", findings.scores));
  for (const std::string& refusal : findings.refusals) page.Paragraph(refusal);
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

}  // namespace warpkin::cli
