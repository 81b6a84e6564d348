#pragma once

#include <array>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/report/line_chart.h"
#include "client/report/omissions.h"
#include "client/report/page.h"
#include "warpkin/client.h"

// Measurements of a labelled collection and their figures, for the report and the studies.
namespace warpkin::report {

inline constexpr std::array<std::string_view, 6> kMeasures = {"euclidean", "manhattan", "dtw",
                                                              "erp",       "edr",       "lcss"};

inline constexpr double kNoScore = std::numeric_limits<double>::quiet_NaN();

// `measure` with those of `parameters` that it takes.
Comparison ComparisonFor(std::string_view measure, const Comparison& parameters);

// A collection on a server, and how to ask about it.
struct Subject {
  Client client;
  std::string collection;
  Sample sample;
  ProgressSink progress;
};

// One measure, alone and under SNN.
struct MeasureScore {
  Evaluation alone;
  std::optional<Sweep> sweep;  // Either is absent if ties leave it no score.
  std::optional<Evaluation> snn;

  const Comparison& comparison() const { return alone.settings.comparison; }
  // Alone, and then under SNN if that has a score.
  std::vector<const Evaluation*> evaluations() const;
};

// Sweeps s up to 200, and evaluates SNN at `s`, or at the best. Fails if the measure alone has no
// score.
absl::StatusOr<MeasureScore> ScoreMeasure(const Subject& subject, const Comparison& comparison,
                                          Omissions& omissions,
                                          std::optional<int> s = std::nullopt);

// The gap between the mean distances between and within classes, in pooled standard deviations.
// Absent if a class has no pair or nothing varies.
std::optional<double> Contrast(const Histogram& histogram);

// A row for each measure: errors, AUCs and contrasts.
DataTable ScoreTable(std::string key, const std::vector<MeasureScore>& scores);

// The colour that a measure has in every figure.
std::string_view MeasureColor(std::string_view measure);

// 1 - the leave-one-out error, in percent, against the window.
std::vector<Point> AccuracyCurve(const Tuning& tuning);
LineChart AccuracyChart(std::string title);

Figure DrawSweeps(std::string title, const std::vector<MeasureScore>& scores);

// Each measure's histograms, alone and under SNN.
std::vector<Figure> DrawHistograms(const std::vector<MeasureScore>& scores);

// The matrices of up to 200 labelled series in order of class, alone and under SNN.
absl::StatusOr<std::vector<Figure>> DrawMatrices(const Subject& subject, const MeasureScore& score);

}  // namespace warpkin::report
