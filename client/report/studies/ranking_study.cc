#include <algorithm>
#include <cmath>
#include <random>
#include <span>
#include <utility>

#include "absl/strings/str_join.h"
#include "client/base/errors.h"
#include "client/report/statistics.h"
#include "client/report/studies/omissions.h"
#include "client/report/studies/studies.h"
#include "common/status_macros.h"
#include "fmt/core.h"

namespace warpkin::report {
namespace {

constexpr int kNoiseS = 60;

// The measures with these names, or else all, the lock-step ones first. Each is at the study's
// window if it takes one.
absl::StatusOr<std::vector<Comparison>> ChooseMeasures(const Client& client,
                                                       const std::vector<std::string>& names) {
  WK_ASSIGN_OR_RETURN(const std::vector<MeasureInfo> known, client.ListMeasures());
  std::vector<Comparison> all;
  std::vector<std::string> all_names;
  for (const bool elastic : {false, true}) {
    for (const MeasureInfo& measure : known) {
      if (measure.takes_window != elastic) continue;
      all.push_back({.measure = measure.name, .window = elastic ? "20%" : ""});
      all_names.push_back(measure.name);
    }
  }
  if (names.empty()) return all;
  std::vector<Comparison> chosen;
  for (const std::string& name : names) {
    const auto found = std::ranges::find(all, name, &Comparison::measure);
    if (found == all.end()) {
      return Invalid("unknown measure {}; the server has {}", Quoted(name),
                     absl::StrJoin(all_names, ", "));
    }
    chosen.push_back(*found);
  }
  return chosen;
}

// The neighbourhood size for each of the paper's sets. Others get their best.
std::optional<int> SizeFor(const std::string& set) {
  if (set == "CBF") return 100;
  if (set == "SyntheticControl") return 70;
  if (set == "OSULeaf") return 60;
  if (set == "Lightning7") return 20;
  return std::nullopt;
}

// Asks about each measure on its own, so that the study goes on even if none has a score.
absl::StatusOr<std::vector<MeasureScores>> ScoreEach(const RemoteCollection& remote,
                                                     const std::vector<Comparison>& measures,
                                                     std::optional<int> s, Omissions& omissions) {
  std::vector<MeasureScores> scores;
  for (const Comparison& comparison : measures) {
    const CompareOptions options{.parameters = {.window = comparison.window},
                                 .measures = {comparison.measure},
                                 .s = s,
                                 .skip_tuning = true};
    auto reply = remote.client.CompareMeasures(remote.name, options, remote.progress);
    WK_ASSIGN_OR_RETURN(std::optional<MeasureComparison> result,
                        omissions.Tolerate(comparison.measure, std::move(reply)));
    if (!result.has_value()) continue;
    for (const Omission& omission : result->omissions) {
      omissions.Add(omission.score, omission.reason);
    }
    scores.push_back(std::move(result->measures.front()));
  }
  return scores;
}

absl::Status AddMeasures(const RankingOptions& options, ScratchCollection& scratch,
                         const std::string& set, Page& page) {
  const RemoteCollection& remote = scratch.remote();
  WK_ASSIGN_OR_RETURN(const auto measures, ChooseMeasures(remote.client, options.measures));
  WK_ASSIGN_OR_RETURN(std::vector<Series> series, scratch.Read(set));
  WK_RETURN_IF_ERROR(scratch.Load(std::move(series)));
  Omissions omissions;
  WK_ASSIGN_OR_RETURN(const auto scores, ScoreEach(remote, measures, SizeFor(set), omissions));
  page.Section(set);
  if (scores.empty()) {
    omissions.ExplainOn(page);
    return absl::OkStatus();
  }
  const auto auc_under_snn = [](const MeasureScores& measure) {
    return (measure.snn ? *measure.snn : measure.alone).mean_roc_auc;
  };
  const MeasureScores& best = *std::ranges::max_element(scores, {}, auc_under_snn);
  WK_ASSIGN_OR_RETURN(const std::vector<Figure> matrices, DrawMatrices(remote, best));
  DataTable table = ScoreTable(set, scores);
  table.columns.insert(table.columns.end(), {{"best_s", "Best s"}, {"best_auc", "AUC there"}});
  for (size_t i = 0; i < scores.size(); ++i) {
    const std::optional<Sweep>& sweep = scores[i].sweep;
    table.rows[i].push_back(Fixed(sweep ? sweep->best_s : kNoScore, 0));
    table.rows[i].push_back(
        Fixed(sweep ? sweep->curve[sweep->best_s - 1].mean_roc_auc : kNoScore, 4));
  }
  page.Add(table);
  omissions.ExplainOn(page);
  MeasureColors colors;
  page.Add({DrawSweeps(set + ": AUC under SNN against s", scores, colors)});
  page.Add(DrawHistograms(scores));
  page.Add(matrices);
  return absl::OkStatus();
}

// One way of lengthening a set.
struct Dose {
  int factor = 1;
  double noise_share = 1;
};

// A row of AUCs, alone and under SNN, for each dose. `by_factor` says which of its fields varies.
absl::Status AddNoise(const RankingOptions& options, ScratchCollection& scratch,
                      const std::string& set, const std::vector<Dose>& doses, bool by_factor,
                      Page& page) {
  const RemoteCollection& remote = scratch.remote();
  WK_ASSIGN_OR_RETURN(const auto measures, ChooseMeasures(remote.client, options.measures));
  WK_ASSIGN_OR_RETURN(const std::vector<Series> original, scratch.Read(set));
  const int base_length = options.base_length > 0
                              ? options.base_length
                              : static_cast<int>(original.front().values.length());
  const Snn snn{static_cast<int>(std::min<size_t>(kNoiseS, original.size()))};
  DataTable table{set, {{"factor", "Factor"}, {"noise_share", "Noise"}}};
  LineChart chart{.title = fmt::format("Solid: under SNN, s = {}. Dashed: alone", snn.s),
                  .x = {.label = by_factor ? "times lengthened" : "noise among the added points",
                        .unit = by_factor ? "" : "%"},
                  .y = {.label = "mean ROC AUC"},
                  .width = 700};
  MeasureColors colors;
  for (const Comparison& comparison : measures) {
    const std::string& measure = comparison.measure;
    table.columns.insert(table.columns.end(), {{measure, measure}, {measure + "_snn", "SNN"}});
    chart.curves.push_back({"", {}, colors.Of(measure), Stroke::kDashed});
    chart.curves.push_back({measure, {}, colors.Of(measure)});
  }
  Omissions omissions;
  for (const Dose& dose : doses) {
    std::vector<Series> series = original;
    std::mt19937_64 seeds(scratch.seed());
    for (Series& one : series) {
      one.values = Lengthen(one.values, base_length, dose.factor, dose.noise_share, seeds());
    }
    WK_RETURN_IF_ERROR(scratch.Load(std::move(series)));
    table.rows.push_back({Whole(dose.factor), Percent(dose.noise_share, 0)});
    for (size_t i = 0; i < chart.curves.size(); ++i) {
      // Each measure has two curves: alone, and then under SNN.
      const EvaluateOptions request{measures[i / 2],
                                    i % 2 == 0 ? std::nullopt : std::optional(snn)};
      const std::string what =
          fmt::format("{}{} at factor {} and {:.0f}% noise", request.comparison.measure,
                      request.snn ? " under SNN" : "", dose.factor, 100 * dose.noise_share);
      auto reply = remote.client.Evaluate(remote.name, request, remote.progress);
      WK_ASSIGN_OR_RETURN(const std::optional<Evaluation> result,
                          omissions.Tolerate(what, std::move(reply)));
      const double auc = result ? result->mean_roc_auc : kNoScore;
      table.rows.back().push_back(Fixed(auc, 3));
      chart.curves[i].points.push_back({by_factor ? dose.factor : 100 * dose.noise_share, auc});
    }
  }
  page.Section(by_factor ? fmt::format("{} at {} points, lengthened with noise", set, base_length)
                         : fmt::format("{} at {} points, lengthened {} times with noise and signal",
                                       set, base_length, doses.front().factor));
  page.Paragraph(
      "Points are added evenly between the original ones. Signal is the original curve at that "
      "place; noise is uniform, with the series' own mean and deviation. Each entry is a mean ROC "
      "AUC, alone and then under SNN.");
  page.Add(table);
  omissions.ExplainOn(page);
  page.Add({Draw(chart)});
  return absl::OkStatus();
}

// A part that treats each set on its own.
template <class Run>
StudyPart ForEachSet(std::string name, std::vector<std::string> defaults, Run run) {
  return {std::move(name), std::move(defaults),
          [run](ScratchCollection& scratch, const std::vector<std::string>& sets,
                Page& page) -> absl::Status {
            for (const std::string& set : sets) WK_RETURN_IF_ERROR(run(scratch, set, page));
            return absl::OkStatus();
          }};
}

}  // namespace

Values Lengthen(const Values& values, int base_length, int factor, double noise_share,
                uint64_t seed) {
  const std::span<const double> curve = values.channel(0);
  const Moments moments(curve);
  std::mt19937_64 random(seed);
  // The standard's distributions differ between libraries.
  const auto uniform = [&] { return static_cast<double>(random() >> 11) * 0x1p-53; };
  const int length = base_length * factor;
  const auto last = static_cast<double>(curve.size() - 1);
  Values lengthened;
  for (int i = 0; i < length; ++i) {
    const double place = std::min(last * i / std::max(length - factor, 1), last);
    const double signal =
        std::lerp(curve[static_cast<size_t>(place)], curve[static_cast<size_t>(std::ceil(place))],
                  std::fmod(place, 1));
    const double noise = moments.mean + moments.deviation * std::sqrt(12.0) * (uniform() - 0.5);
    lengthened.data.push_back(uniform() < noise_share && i % factor != 0 ? noise : signal);
  }
  return lengthened;
}

std::vector<StudyPart> RankingStudy(const RankingOptions& options) {
  const auto measures = [=](ScratchCollection& scratch, const std::string& set, Page& page) {
    return AddMeasures(options, scratch, set, page);
  };
  const auto noise = [=](ScratchCollection& scratch, const std::string& set, Page& page) {
    return AddNoise(options, scratch, set, {{1}, {2}, {4}, {8}, {16}}, /*by_factor=*/true, page);
  };
  const auto mix = [=](ScratchCollection& scratch, const std::string& set,
                       Page& page) -> absl::Status {
    for (const int factor : {4, 16}) {
      std::vector<Dose> doses;
      for (const double share : {0.0, 0.25, 0.5, 0.75, 1.0}) doses.push_back({factor, share});
      WK_RETURN_IF_ERROR(AddNoise(options, scratch, set, doses, /*by_factor=*/false, page));
    }
    return absl::OkStatus();
  };
  return {ForEachSet("measures", {"CBF", "SyntheticControl", "OSULeaf", "Lightning7"}, measures),
          ForEachSet("noise", {"OSULeaf"}, noise), ForEachSet("mix", {"OSULeaf"}, mix)};
}

}  // namespace warpkin::report
