#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "client/formats/generate.h"
#include "client/report/statistics.h"
#include "client/report/studies/omissions.h"
#include "client/report/studies/studies.h"
#include "common/status_macros.h"
#include "fmt/core.h"

namespace warpkin::report {
namespace {

constexpr int kGrowthLength = 128;
constexpr uint64_t kGrowthQueries = 50;
constexpr uint64_t kLeastGrowthSize = 10;
constexpr uint64_t kMostGrowthSize = 40'960;

// What the paper reports, as shares.
struct Published {
  std::optional<double> euclidean_error;
  std::optional<double> dtw_error;
  std::optional<double> cell_share;
};

Published PublishedFor(const std::string& set) {
  if (set == "GunPoint") return {0.055, 0.01, 0.0021};
  if (set == "Trace") return {0.11, 0, 0.003};
  if (set == "SyntheticControl") return {0.075, 0.0033};
  if (set == "FaceFour") return {0.0625, 0.0268};
  return {};
}

Cell FromPaper(std::optional<double> share) { return share.has_value() ? Percent(*share) : Cell(); }

// The shares of matrix cells that 1-NN searches compute, by the LB_Keogh scan and by the cascade.
absl::StatusOr<std::array<double, 2>> CellShares(const RemoteCollection& remote,
                                                 const std::vector<Query>& queries,
                                                 const std::string& window) {
  std::array<double, 2> shares = {};
  for (const Pruning pruning : {Pruning::kKeoghOnly, Pruning::kCascade}) {
    Report total;
    WK_RETURN_IF_ERROR(remote.client.SearchBatch(
        remote.name, SourceOf(queries), {.comparison = {.window = window}, .pruning = pruning},
        [&](const Answer& answer) {
          total += answer.report;
          return absl::OkStatus();
        }));
    shares[pruning == Pruning::kCascade ? 1 : 0] =
        static_cast<double>(total.cells_computed) / static_cast<double>(total.cells_full);
  }
  return shares;
}

absl::Status CompareWindows(ScratchCollection& scratch, const std::vector<std::string>& sets,
                            Page& page) {
  DataTable errors{"errors",
                   {{"set", "Set"},
                    {"euclidean_error", "Euclidean"},
                    {"published_euclidean_error", "Paper"},
                    {"dtw_error", "DTW"},
                    {"published_dtw_error", "Paper"},
                    {"best_window", "Best window"},
                    {"full_window_error", "DTW, full window"}}};
  DataTable work{"work",
                 {{"set", "Set"},
                  {"best_window", "Best window"},
                  {"keogh_cell_share", "LB_Keogh scan"},
                  {"published_cell_share", "Paper"},
                  {"cascade_cell_share", "Cascade"}}};
  std::vector<Figure> figures;
  Omissions omissions;
  for (const std::string& set : sets) {
    WK_ASSIGN_OR_RETURN(std::vector<Series> series, scratch.Read(set));
    std::vector<Query> queries;
    queries.reserve(series.size());
    for (const Series& one : series) queries.push_back({.id = one.id});
    WK_RETURN_IF_ERROR(scratch.Load(std::move(series)));
    WK_ASSIGN_OR_RETURN(const auto tuned, omissions.Tolerate(set, scratch.Tune()));
    if (!tuned.has_value()) continue;
    const Tuning& tuning = *tuned;
    WK_ASSIGN_OR_RETURN(const auto shares,
                        CellShares(scratch.remote(), queries, tuning.settings.comparison.window));
    const Published paper = PublishedFor(set);
    const int best = tuning.best_window_percent;
    const Cell window = Percent(best / 100.0, 0);
    errors.rows.push_back({set, Percent(tuning.curve.front().loo_error),
                           FromPaper(paper.euclidean_error), Percent(tuning.curve[best].loo_error),
                           FromPaper(paper.dtw_error), window,
                           Percent(tuning.curve.back().loo_error)});
    work.rows.push_back(
        {set, window, Percent(shares[0], 3), FromPaper(paper.cell_share), Percent(shares[1], 3)});
    LineChart chart = AccuracyChart(set);
    chart.width = 335;
    chart.height = 150;
    const std::vector<Point> accuracy = AccuracyCurve(tuning);
    chart.curves = {{"", accuracy, Color(0)},
                    {"best: " + window.text, {accuracy[best]}, Color(1), Stroke::kDots}};
    figures.push_back(Draw(chart));
  }
  page.Section("Euclidean against DTW, and the best window");
  page.Paragraph(
      "Leave-one-out error with TRAIN and TEST together. The paper finds that accuracy peaks at "
      "windows of 2 to 8%.");
  page.Add(errors);
  omissions.ExplainOn(page);
  page.Add(figures);
  page.Section("Work at the best window");
  page.Paragraph("The share of warping-matrix cells that the leave-one-out searches compute.");
  page.Add(work);
  return absl::OkStatus();
}

absl::Status CompareLengths(ScratchCollection& scratch, const std::vector<std::string>& sets,
                            Page& page) {
  DataTable table{"lengths",
                  {{"set", "Set"},
                   {"resampled_error", "Resampled, best"},
                   {"native_error", "Native, best"},
                   {"mean_difference", "Native − resampled, mean"},
                   {"t", "t"},
                   {"p", "p"}}};
  std::vector<Figure> figures;
  Omissions omissions;
  for (const std::string& set : sets) {
    WK_ASSIGN_OR_RETURN(const std::vector<Series> series, scratch.Read(set, /*vary_lengths=*/true));
    WK_RETURN_IF_ERROR(scratch.Load(series));
    WK_ASSIGN_OR_RETURN(const auto resampled, omissions.Tolerate(set, scratch.Tune()));
    if (!resampled.has_value()) continue;
    WK_RETURN_IF_ERROR(scratch.Load(series, {.lengths = Lengths::kNative}));
    WK_ASSIGN_OR_RETURN(const auto native, omissions.Tolerate(set, scratch.Tune()));
    if (!native.has_value()) continue;
    std::vector<double> differences(native->curve.size());
    std::ranges::transform(native->curve, resampled->curve, differences.begin(), std::minus(),
                           &WindowScore::loo_error, &WindowScore::loo_error);
    std::erase_if(differences, [](double difference) { return std::isnan(difference); });
    const TTest test =
        differences.size() > 1 ? PairedTTest(differences) : TTest{kNoScore, kNoScore, kNoScore};
    table.rows.push_back({set, Percent(resampled->curve[resampled->best_window_percent].loo_error),
                          Percent(native->curve[native->best_window_percent].loo_error),
                          Percent(test.mean), Fixed(test.t, 2),
                          test.p < 0.001 ? Cell("under 0.001", test.p) : Fixed(test.p, 3)});
    LineChart chart = AccuracyChart(set);
    chart.height = 170;
    chart.curves = {{"resampled", AccuracyCurve(*resampled), Color(0)},
                    {"native", AccuracyCurve(*native), Color(1)}};
    figures.push_back(Draw(chart));
  }
  page.Section("Resampled against native lengths");
  page.Paragraph(
      "Leave-one-out error, with a paired t-test over the 101 windows. The paper finds no "
      "difference. Neighbouring windows err on the same series, so p overstates the evidence.");
  page.Add(table);
  omissions.ExplainOn(page);
  page.Add(figures);
  return absl::OkStatus();
}

// The shares of CellShares as a collection doubles from its least size.
absl::StatusOr<std::array<Curve, 2>> Grow(ScratchCollection& scratch,
                                          formats::Generator generator) {
  std::vector<Query> queries;
  for (uint64_t i = 0; i < kGrowthQueries; ++i) {
    queries.push_back(
        {.values = formats::Generate(generator, scratch.seed(), kMostGrowthSize + i, kGrowthLength)
                       .values});
  }
  const RemoteCollection& remote = scratch.remote();
  std::array<Curve, 2> curves;
  std::vector<Series> series;
  for (uint64_t size = kLeastGrowthSize; size <= kMostGrowthSize; size *= 2) {
    while (series.size() < size) {
      series.push_back(formats::Generate(generator, scratch.seed(), series.size(), kGrowthLength));
      series.back().id = std::to_string(series.size());
    }
    WK_RETURN_IF_ERROR(scratch.Load(series, {.comparison = {.window = "5%"}}));
    WK_ASSIGN_OR_RETURN(const auto shares, CellShares(remote, queries, ""));
    for (size_t i = 0; i < curves.size(); ++i) {
      curves[i].points.push_back({static_cast<double>(size), 100 * shares[i]});
    }
  }
  return curves;
}

absl::Status MeasureGrowth(ScratchCollection& scratch, const std::vector<std::string>& sets,
                           Page& page) {
  DataTable table{"growth", {{"series", "Series"}}};
  for (uint64_t size = kLeastGrowthSize; size <= kMostGrowthSize; size *= 2) {
    table.rows.push_back({Whole(size)});
  }
  LineChart chart{.title = "Work against the size of the collection",
                  .x = {.label = "series", .log = true},
                  .y = {.label = "matrix cells computed", .unit = "%", .log = true},
                  .width = 700,
                  .height = 300};
  for (const std::string& set : sets) {
    const std::optional<formats::Generator> generator = formats::GeneratorNamed(set);
    if (!generator.has_value()) continue;
    WK_ASSIGN_OR_RETURN(auto curves, Grow(scratch, *generator));
    const std::string_view color = Color(chart.curves.size() / 2);
    for (size_t i = 0; i < curves.size(); ++i) {
      const bool scan = i == 0;
      const std::string name = set + (scan ? ", scan" : ", cascade");
      table.columns.push_back({set + (scan ? "_keogh_cell_share" : "_cascade_cell_share"), name});
      for (size_t row = 0; row < table.rows.size(); ++row) {
        table.rows[row].push_back(Percent(curves[i].points[row].y / 100, 3));
      }
      chart.curves.push_back(
          {name, curves[i].points, color, scan ? Stroke::kDashed : Stroke::kLine});
    }
  }
  page.Section("Work as the collection grows");
  if (chart.curves.empty()) {
    page.Note("This part needs generated data, and no generator is among the sets.");
    return absl::OkStatus();
  }
  page.Paragraph(fmt::format(
      "The share of matrix cells that the LB_Keogh scan and the cascade compute, for {} new "
      "queries of {} points at a window of 5%. The paper reaches 0.631% at 40,960 series.",
      kGrowthQueries, kGrowthLength));
  page.Add(table);
  page.Add({Draw(chart)});
  return absl::OkStatus();
}

}  // namespace

std::vector<StudyPart> WarpingStudy() {
  return {{"windows",
           {"GunPoint", "Trace", "SyntheticControl", "FaceFour", "control-chart", "two-patterns"},
           CompareWindows},
          {"lengths",
           {"PickupGestureWiimoteZ", "GesturePebbleZ1", "control-chart", "two-patterns"},
           CompareLengths},
          {"growth", {"walk", "cbf", "two-patterns"}, MeasureGrowth}};
}

}  // namespace warpkin::report
