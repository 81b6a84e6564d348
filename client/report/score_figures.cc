#include "client/report/score_figures.h"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

#include "client/report/heatmap.h"
#include "common/status_macros.h"
#include "fmt/core.h"

namespace warpkin::report {
namespace {

constexpr size_t kMostMatrixRows = 200;
constexpr double kLeastVisibleShare = 0.002;

double Total(const std::vector<uint64_t>& bins) {
  return std::accumulate(bins.begin(), bins.end(), 0.0);
}

// Alone, and then under SNN if that has a score.
std::vector<const Evaluation*> EvaluationsOf(const MeasureScores& scores) {
  if (!scores.snn.has_value()) return {&scores.alone};
  return {&scores.alone, &*scores.snn};
}

Cell ContrastCell(const Evaluation& evaluation) {
  return evaluation.contrast.has_value() ? Fixed(*evaluation.contrast, 2) : Cell();
}

// The outline of bars whose heights are percentages of all pairs in `bins`, none above `ceiling`.
std::vector<Point> Bars(const std::vector<uint64_t>& bins, double width, double ceiling) {
  const double total = std::max(Total(bins), 1.0);
  std::vector<Point> outline = {{0, 0}};
  for (size_t i = 0; i < bins.size(); ++i) {
    const double height = 100 * std::min(static_cast<double>(bins[i]) / total, ceiling);
    outline.push_back({width * static_cast<double>(i), height});
    outline.push_back({width * static_cast<double>(i + 1), height});
  }
  outline.push_back({outline.back().x, 0});
  return outline;
}

std::string TitleOf(const Evaluation& evaluation) {
  const std::string& measure = evaluation.settings.comparison.measure;
  if (!evaluation.snn.has_value()) return measure;
  return fmt::format("{} under SNN, s = {}", measure, evaluation.snn->s);
}

Figure DrawHistogram(const Evaluation& evaluation) {
  const Histogram& histogram = evaluation.histogram;
  LineChart chart{.title = TitleOf(evaluation),
                  .x = {.label = "distance", .min = 0},
                  .y = {.label = "of pairs", .min = 0, .unit = "%"},
                  .width = 335,
                  .height = 120};
  std::array<std::string, 2> names = {"within", "between"};
  const std::array sides = {&histogram.within, &histogram.between};
  double ceiling = 1;
  if (evaluation.snn.has_value()) {
    // The pairs that share nothing would dwarf the rest, so their bar is cut and its share is told.
    chart.x.label = "1 − c/s";
    ceiling = kLeastVisibleShare;
    for (size_t i = 0; i < sides.size(); ++i) {
      const std::vector<uint64_t>& bins = *sides[i];
      const double total = std::max(Total(bins), 1.0);
      const auto highest = static_cast<double>(*std::max_element(bins.begin(), bins.end() - 1));
      ceiling = std::max(ceiling, 1.2 * highest / total);
      names[i] += fmt::format(", {:.0f}% at 1", 100 * static_cast<double>(bins.back()) / total);
    }
  }
  for (size_t i = 0; i < sides.size(); ++i) {
    chart.curves.push_back(
        {names[i], Bars(*sides[i], histogram.bin_width, ceiling), Color(i), Stroke::kArea});
  }
  return Draw(chart);
}

// Labelled series at even steps through the classes.
absl::StatusOr<std::vector<SeriesInfo>> SpreadOverClasses(const RemoteCollection& remote) {
  std::vector<SeriesInfo> labelled;
  WK_RETURN_IF_ERROR(remote.client.List(remote.name, {}, [&](const SeriesInfo& info) {
    if (!info.label.empty()) labelled.push_back({info.id, info.label});
    return absl::OkStatus();
  }));
  if (labelled.empty()) return absl::AbortedError("the labelled series were deleted meanwhile");
  std::ranges::sort(labelled, {}, [](const SeriesInfo& info) {
    return std::tuple(info.label.size(), std::string_view(info.label), std::string_view(info.id));
  });
  std::vector<SeriesInfo> spread(std::min(labelled.size(), kMostMatrixRows));
  for (size_t i = 0; i < spread.size(); ++i)
    spread[i] = labelled[i * labelled.size() / spread.size()];
  return spread;
}

}  // namespace

std::string_view MeasureColors::Of(const std::string& measure) {
  const auto index = static_cast<size_t>(std::ranges::find(measures_, measure) - measures_.begin());
  if (index == measures_.size()) measures_.push_back(measure);
  return Color(index);
}

const std::string& MeasureOf(const MeasureScores& scores) {
  return scores.alone.settings.comparison.measure;
}

std::string OmissionNote(std::string_view score, std::string_view reason) {
  return fmt::format("{} is left out: {}.", score, reason);
}

DataTable ScoreTable(std::string key, const std::vector<MeasureScores>& measures) {
  DataTable table{std::move(key),
                  {{"measure", "Measure"},
                   {"loo_error", "Error"},
                   {"mean_roc_auc", "AUC"},
                   {"contrast", "Contrast"},
                   {"s", "s"},
                   {"snn_loo_error", "SNN error"},
                   {"snn_mean_roc_auc", "SNN AUC"},
                   {"snn_contrast", "SNN contrast"}}};
  for (const MeasureScores& scores : measures) {
    std::vector<Cell>& row = table.rows.emplace_back(1, MeasureOf(scores));
    for (const Evaluation* evaluation : EvaluationsOf(scores)) {
      if (evaluation->snn.has_value()) row.push_back(Whole(evaluation->snn->s));
      row.insert(row.end(), {Percent(evaluation->loo_error), Fixed(evaluation->mean_roc_auc, 4),
                             ContrastCell(*evaluation)});
    }
    row.resize(table.columns.size(), Fixed(kNoScore, 0));
  }
  return table;
}

std::vector<Point> AccuracyCurve(const Tuning& tuning) {
  std::vector<Point> points;
  points.reserve(tuning.curve.size());
  for (const WindowScore& score : tuning.curve) {
    points.push_back({static_cast<double>(score.percent), 100 * (1 - score.loo_error)});
  }
  return points;
}

LineChart AccuracyChart(std::string title) {
  return {.title = std::move(title),
          .x = {.label = "window", .min = 0, .max = 100, .unit = "%"},
          .y = {.label = "leave-one-out accuracy", .unit = "%"}};
}

Figure DrawSweeps(std::string title, const std::vector<MeasureScores>& measures,
                  MeasureColors& colors) {
  LineChart chart{.title = std::move(title),
                  .x = {.label = "s (dashed: the measure alone)", .min = 0, .whole = true},
                  .y = {.label = "mean ROC AUC"},
                  .width = 1'000,
                  .height = 300};
  for (const MeasureScores& scores : measures) {
    if (!scores.sweep.has_value()) continue;
    const std::string& measure = MeasureOf(scores);
    Curve curve{measure, {}, colors.Of(measure)};
    for (const SnnScore& at : scores.sweep->curve) {
      curve.points.push_back({static_cast<double>(at.s), at.mean_roc_auc});
    }
    const double alone = scores.alone.mean_roc_auc;
    chart.curves.push_back(
        {"", {{0, alone}, {curve.points.back().x, alone}}, curve.color, Stroke::kDashed});
    chart.curves.push_back(std::move(curve));
  }
  return Draw(chart);
}

std::vector<Figure> DrawHistograms(const std::vector<MeasureScores>& measures) {
  std::vector<Figure> figures;
  figures.reserve(measures.size());
  for (const MeasureScores& scores : measures) {
    std::vector<Figure> column;
    for (const Evaluation* evaluation : EvaluationsOf(scores))
      column.push_back(DrawHistogram(*evaluation));
    figures.push_back(Grid(column, 1));
  }
  return figures;
}

absl::StatusOr<std::vector<Figure>> DrawMatrices(const RemoteCollection& remote,
                                                 const MeasureScores& scores) {
  WK_ASSIGN_OR_RETURN(const std::vector<SeriesInfo> spread, SpreadOverClasses(remote));
  MatrixOptions options{.comparison = scores.alone.settings.comparison};
  std::vector<std::string> labels;
  for (const SeriesInfo& info : spread) {
    options.rows.push_back({.id = info.id});
    labels.push_back(info.label);
  }
  options.columns = options.rows;
  std::vector<Figure> figures;
  for (const Evaluation* evaluation : EvaluationsOf(scores)) {
    options.snn = evaluation->snn;
    std::vector<std::vector<double>> rows;
    WK_RETURN_IF_ERROR(remote.client.DistanceMatrix(
        remote.name, options, [](const MatrixHeader&) { return absl::OkStatus(); }, SinkInto(rows),
        remote.progress));
    figures.push_back(DrawHeatmap(fmt::format("{}, {} series", TitleOf(*evaluation), labels.size()),
                                  rows, labels));
  }
  return figures;
}

}  // namespace warpkin::report
