#pragma once

#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/report/line_chart.h"
#include "client/report/page.h"
#include "warpkin/client.h"

// Tables and figures of the server's scores, for the report and the studies.
namespace warpkin::report {

inline constexpr double kNoScore = std::numeric_limits<double>::quiet_NaN();

// A collection on a server.
struct RemoteCollection {
  Client client;
  std::string name;
  ProgressSink progress;
};

// Gives each measure one colour for all the figures of a page, in the order of first use.
class MeasureColors {
 public:
  std::string_view Of(const std::string& measure);

 private:
  std::vector<std::string> measures_;
};

const std::string& MeasureOf(const MeasureScores& scores);

// The sentence that says why a score is not on the page.
std::string OmissionNote(std::string_view score, std::string_view reason);

// A row for each measure: errors, AUCs and contrasts.
DataTable ScoreTable(std::string key, const std::vector<MeasureScores>& measures);

// 1 - the leave-one-out error, in percent, against the window.
std::vector<Point> AccuracyCurve(const Tuning& tuning);
LineChart AccuracyChart(std::string title);

Figure DrawSweeps(std::string title, const std::vector<MeasureScores>& measures,
                  MeasureColors& colors);

// Each measure's histograms, alone and under SNN.
std::vector<Figure> DrawHistograms(const std::vector<MeasureScores>& measures);

// Fetches and draws the matrices of up to 200 labelled series in order of class, alone and under
// SNN.
absl::StatusOr<std::vector<Figure>> DrawMatrices(const RemoteCollection& remote,
                                                 const MeasureScores& scores);

}  // namespace warpkin::report
