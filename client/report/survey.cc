#include "client/report/survey.h"

#include <algorithm>
#include <cmath>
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

// In units of a bin.
std::pair<double, double> MeanAndVariance(const std::vector<uint64_t>& bins) {
  double sum = 0;
  double squares = 0;
  for (size_t i = 0; i < bins.size(); ++i) {
    sum += static_cast<double>(bins[i] * i);
    squares += static_cast<double>(bins[i] * i) * static_cast<double>(i);
  }
  const double mean = sum / Total(bins);
  return {mean, squares / Total(bins) - mean * mean};
}

Cell ContrastCell(const Evaluation& evaluation) {
  const std::optional<double> contrast = Contrast(evaluation.histogram);
  return contrast.has_value() ? Fixed(*contrast, 2) : Cell();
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
absl::StatusOr<std::vector<SeriesInfo>> SpreadOverClasses(const Subject& subject) {
  std::vector<SeriesInfo> labelled;
  WK_RETURN_IF_ERROR(subject.client.List(subject.collection, {}, [&](const SeriesInfo& info) {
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

Comparison ComparisonFor(std::string_view measure, const Comparison& parameters) {
  Comparison comparison{.measure = std::string(measure)};
  if (measure != "euclidean" && measure != "manhattan") comparison.window = parameters.window;
  if (measure == "edr" || measure == "lcss") comparison.epsilon = parameters.epsilon;
  if (measure == "erp") comparison.gap = parameters.gap;
  return comparison;
}

std::vector<const Evaluation*> MeasureScore::evaluations() const {
  if (!snn.has_value()) return {&alone};
  return {&alone, &*snn};
}

absl::StatusOr<MeasureScore> ScoreMeasure(const Subject& subject, const Comparison& comparison,
                                          Omissions& omissions, std::optional<int> s) {
  const auto& [client, collection, sample, progress] = subject;
  const std::string under_snn = comparison.measure + " under SNN";
  MeasureScore score;
  WK_ASSIGN_OR_RETURN(score.alone,
                      client.Evaluate(collection, {comparison, std::nullopt, sample}, progress));
  WK_ASSIGN_OR_RETURN(
      score.sweep,
      omissions.Tolerate(
          under_snn, client.SweepSnn(collection, {comparison, std::nullopt, sample}, progress)));
  if (!score.sweep.has_value()) return score;
  const Snn snn{s.value_or(score.sweep->best_s)};
  WK_ASSIGN_OR_RETURN(
      score.snn,
      omissions.Tolerate(fmt::format("{} at s = {}", under_snn, snn.s),
                         client.Evaluate(collection, {comparison, snn, sample}, progress)));
  return score;
}

std::optional<double> Contrast(const Histogram& histogram) {
  const auto [within_mean, within_variance] = MeanAndVariance(histogram.within);
  const auto [between_mean, between_variance] = MeanAndVariance(histogram.between);
  const double contrast =
      (between_mean - within_mean) / std::sqrt((within_variance + between_variance) / 2);
  if (!std::isfinite(contrast)) return std::nullopt;
  return contrast;
}

DataTable ScoreTable(std::string key, const std::vector<MeasureScore>& scores) {
  DataTable table{std::move(key),
                  {{"measure", "Measure"},
                   {"loo_error", "Error"},
                   {"mean_roc_auc", "AUC"},
                   {"contrast", "Contrast"},
                   {"s", "s"},
                   {"snn_loo_error", "SNN error"},
                   {"snn_mean_roc_auc", "SNN AUC"},
                   {"snn_contrast", "SNN contrast"}}};
  for (const MeasureScore& score : scores) {
    std::vector<Cell>& row = table.rows.emplace_back(1, score.comparison().measure);
    for (const Evaluation* evaluation : score.evaluations()) {
      if (evaluation->snn.has_value()) row.push_back(Whole(evaluation->snn->s));
      row.insert(row.end(), {Percent(evaluation->loo_error), Fixed(evaluation->mean_roc_auc, 4),
                             ContrastCell(*evaluation)});
    }
    row.resize(table.columns.size(), Fixed(kNoScore, 0));
  }
  return table;
}

std::string_view MeasureColor(std::string_view measure) {
  return Color(static_cast<size_t>(std::ranges::find(kMeasures, measure) - kMeasures.begin()));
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

Figure DrawSweeps(std::string title, const std::vector<MeasureScore>& scores) {
  LineChart chart{.title = std::move(title),
                  .x = {.label = "s (dashed: the measure alone)", .min = 0, .whole = true},
                  .y = {.label = "mean ROC AUC"},
                  .width = 1'000,
                  .height = 300};
  for (const MeasureScore& score : scores) {
    if (!score.sweep.has_value()) continue;
    const std::string& measure = score.comparison().measure;
    Curve curve{measure, {}, MeasureColor(measure)};
    for (const SnnScore& at : score.sweep->curve) {
      curve.points.push_back({static_cast<double>(at.s), at.mean_roc_auc});
    }
    const double alone = score.alone.mean_roc_auc;
    chart.curves.push_back(
        {"", {{0, alone}, {curve.points.back().x, alone}}, curve.color, Stroke::kDashed});
    chart.curves.push_back(std::move(curve));
  }
  return Draw(chart);
}

std::vector<Figure> DrawHistograms(const std::vector<MeasureScore>& scores) {
  std::vector<Figure> figures;
  figures.reserve(scores.size());
  for (const MeasureScore& score : scores) {
    std::vector<Figure> column;
    for (const Evaluation* evaluation : score.evaluations())
      column.push_back(DrawHistogram(*evaluation));
    figures.push_back(Grid(column, 1));
  }
  return figures;
}

absl::StatusOr<std::vector<Figure>> DrawMatrices(const Subject& subject,
                                                 const MeasureScore& score) {
  WK_ASSIGN_OR_RETURN(const std::vector<SeriesInfo> spread, SpreadOverClasses(subject));
  MatrixOptions options{.comparison = score.comparison()};
  std::vector<std::string> labels;
  for (const SeriesInfo& info : spread) {
    options.rows.push_back({.id = info.id});
    labels.push_back(info.label);
  }
  options.columns = options.rows;
  std::vector<Figure> figures;
  for (const Evaluation* evaluation : score.evaluations()) {
    options.snn = evaluation->snn;
    std::vector<std::vector<double>> rows;
    WK_RETURN_IF_ERROR(subject.client.DistanceMatrix(
        subject.collection, options, [](const MatrixHeader&) { return absl::OkStatus(); },
        SinkInto(rows), subject.progress));
    figures.push_back(DrawHeatmap(fmt::format("{}, {} series", TitleOf(*evaluation), labels.size()),
                                  rows, labels));
  }
  return figures;
}

}  // namespace warpkin::report
