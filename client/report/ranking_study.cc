#include <algorithm>
#include <cmath>
#include <random>
#include <span>
#include <utility>

#include "client/report/statistics.h"
#include "client/report/studies.h"
#include "common/status_macros.h"
#include "fmt/core.h"

namespace warpkin::report {
namespace {

constexpr int kNoiseS = 60;

Comparison AtStudyWindow(std::string_view measure) {
  return ComparisonFor(measure, {.window = "20%"});
}

// The neighbourhood size for each of the paper's sets. Others get their best.
std::optional<int> SizeFor(const std::string& set) {
  if (set == "CBF") return 100;
  if (set == "SyntheticControl") return 70;
  if (set == "OSULeaf") return 60;
  if (set == "Lightning7") return 20;
  return std::nullopt;
}

absl::Status CompareMeasures(const RankingOptions& options, ScratchCollection& lab,
                             const std::string& set, Page& page) {
  WK_ASSIGN_OR_RETURN(std::vector<Series> series, lab.Read(set));
  WK_RETURN_IF_ERROR(lab.Load(std::move(series)));
  std::vector<MeasureScore> scores;
  Omissions omissions;
  for (const std::string& measure : options.measures) {
    WK_ASSIGN_OR_RETURN(
        std::optional<MeasureScore> score,
        omissions.Tolerate(
            measure, ScoreMeasure(lab.subject(), AtStudyWindow(measure), omissions, SizeFor(set))));
    if (score.has_value()) scores.push_back(*std::move(score));
  }
  page.Section(set);
  if (scores.empty()) {
    omissions.ExplainOn(page);
    return absl::OkStatus();
  }
  const MeasureScore& best = *std::ranges::max_element(scores, {}, [](const MeasureScore& score) {
    return score.evaluations().back()->mean_roc_auc;
  });
  WK_ASSIGN_OR_RETURN(const std::vector<Figure> matrices, DrawMatrices(lab.subject(), best));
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
  page.Add({DrawSweeps(set + ": AUC under SNN against s", scores)});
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
absl::Status AddNoise(const RankingOptions& options, ScratchCollection& lab, const std::string& set,
                      const std::vector<Dose>& doses, bool by_factor, Page& page) {
  WK_ASSIGN_OR_RETURN(const std::vector<Series> original, lab.Read(set));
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
  for (const std::string& measure : options.measures) {
    table.columns.insert(table.columns.end(), {{measure, measure}, {measure + "_snn", "SNN"}});
    chart.curves.push_back({"", {}, MeasureColor(measure), Stroke::kDashed});
    chart.curves.push_back({measure, {}, MeasureColor(measure)});
  }
  const auto& [client, collection, sample, progress] = lab.subject();
  Omissions omissions;
  for (const Dose& dose : doses) {
    std::vector<Series> series = original;
    std::mt19937_64 seeds(lab.seed());
    for (Series& one : series) {
      one.values = Lengthen(one.values, base_length, dose.factor, dose.noise_share, seeds());
    }
    WK_RETURN_IF_ERROR(lab.Load(std::move(series)));
    table.rows.push_back({Whole(dose.factor), Percent(dose.noise_share, 0)});
    for (size_t i = 0; i < chart.curves.size(); ++i) {
      const EvaluateOptions asked{AtStudyWindow(options.measures[i / 2]),
                                  i % 2 == 0 ? std::nullopt : std::optional(snn)};
      const std::string what =
          fmt::format("{}{} at factor {} and {:.0f}% noise", asked.comparison.measure,
                      asked.snn ? " under SNN" : "", dose.factor, 100 * dose.noise_share);
      WK_ASSIGN_OR_RETURN(const std::optional<Evaluation> result,
                          omissions.Tolerate(what, client.Evaluate(collection, asked, progress)));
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
          [run](ScratchCollection& lab, const std::vector<std::string>& sets,
                Page& page) -> absl::Status {
            for (const std::string& set : sets) WK_RETURN_IF_ERROR(run(lab, set, page));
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

std::vector<StudyPart> RankingStudy(RankingOptions options) {
  if (options.measures.empty()) options.measures.assign(kMeasures.begin(), kMeasures.end());
  const auto measures = [=](ScratchCollection& lab, const std::string& set, Page& page) {
    return CompareMeasures(options, lab, set, page);
  };
  const auto noise = [=](ScratchCollection& lab, const std::string& set, Page& page) {
    return AddNoise(options, lab, set, {{1}, {2}, {4}, {8}, {16}}, /*by_factor=*/true, page);
  };
  const auto mix = [=](ScratchCollection& lab, const std::string& set, Page& page) -> absl::Status {
    for (const int factor : {4, 16}) {
      std::vector<Dose> doses;
      for (const double share : {0.0, 0.25, 0.5, 0.75, 1.0}) doses.push_back({factor, share});
      WK_RETURN_IF_ERROR(AddNoise(options, lab, set, doses, /*by_factor=*/false, page));
    }
    return absl::OkStatus();
  };
  return {ForEachSet("measures", {"CBF", "SyntheticControl", "OSULeaf", "Lightning7"}, measures),
          ForEachSet("noise", {"OSULeaf"}, noise), ForEachSet("mix", {"OSULeaf"}, mix)};
}

}  // namespace warpkin::report
