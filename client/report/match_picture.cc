#include <algorithm>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "client/base/describe.h"
#include "client/base/text.h"
#include "client/base/values.h"
#include "client/report/pictures.h"
#include "client/report/statistics.h"
#include "client/report/trace.h"
#include "common/status_macros.h"
#include "fmt/core.h"

namespace warpkin::report {
namespace {

constexpr int kWidth = 1'020;
constexpr int kCloseUpColumns = 3;
constexpr size_t kMostCloseUps = 6;
constexpr size_t kMostRecordings = 4;
constexpr size_t kMostMarks = 500;
// Of a longer recording, the overview shows this many values around its best match.
constexpr int64_t kMostOverviewValues = 20'000'000;

// The pattern at the level and size of `subsequence`, as far as the normalisation ignores those.
std::vector<Point> Overlay(std::span<const double> pattern, std::span<const double> subsequence,
                           int64_t start, Normalize normalize) {
  std::vector<Point> points = TraceOf(pattern, start);
  if (normalize == Normalize::kNone) return points;
  const Moments from(pattern);
  const Moments to(subsequence);
  const bool scaled = normalize == Normalize::kZ && from.deviation > 0;
  const double factor = scaled ? to.deviation / from.deviation : 1;
  for (Point& point : points) point.y = to.mean + factor * (point.y - from.mean);
  return points;
}

absl::StatusOr<LineChart> Overview(const Client& client, std::string_view collection,
                                   const Match& best, const Matches& found) {
  WK_ASSIGN_OR_RETURN(const SeriesInfo info, client.GetRecording(collection, best.id));
  const int64_t count = std::min(info.length, kMostOverviewValues / info.channels);
  const int64_t start = std::clamp<int64_t>(best.start - count / 2, 0, info.length - count);
  Trace trace(start, count);
  WK_RETURN_IF_ERROR(client.ReadRecording(collection, best.id, {.start = start, .length = count},
                                          [&](const RecordingPiece& piece) {
                                            trace.Add(piece.values.channel(0));
                                            return absl::OkStatus();
                                          }));
  LineChart chart{
      .x = {.label = "position", .whole = true},
      .y = {.label = ChannelTitle({{}, info.channels, found.settings.channel_names}, 0)},
      .curves = {{"", std::move(trace).Finish(), "#666666", Stroke::kThin}},
      .width = kWidth,
      .height = 150};
  double low = INFINITY;
  double high = -low;
  for (const Point& point : chart.curves.front().points) {
    low = std::fmin(low, point.y);
    high = std::fmax(high, point.y);
  }
  size_t marks = 0;
  for (size_t rank = 0; rank < found.matches.size(); ++rank) {
    const Match& match = found.matches[rank];
    if (match.id != best.id || match.start < start || match.end > start + count) continue;
    ++marks;
    if (marks > kMostMarks) continue;
    const auto from = static_cast<double>(match.start);
    const auto to = static_cast<double>(match.end - 1);
    // Better matches stand taller, so that a close one cannot hide them.
    const size_t place = std::min(rank, kMostCloseUps);
    const double top = high + (high - low) * static_cast<double>(1 + kMostCloseUps - place) / 16;
    const std::string_view color = Color(place);
    chart.curves.push_back(
        {"", {{from, low}, {from, top}, {to, top}, {to, low}}, color, Stroke::kArea});
    chart.curves.push_back({rank < kMostCloseUps ? fmt::format("match {}", rank + 1) : "",
                            {{(from + to) / 2, top}},
                            color,
                            Stroke::kDots});
  }
  chart.title =
      fmt::format("{} in {}{} ({})", Counted(marks, "match"), count < info.length ? "part of " : "",
                  best.id, Describe(found.settings));
  if (marks > kMostMarks) chart.title += fmt::format("; the best {} are marked", kMostMarks);
  return chart;
}

absl::StatusOr<LineChart> CloseUp(const Client& client, std::string_view collection,
                                  std::span<const double> pattern, const Matches& found,
                                  size_t rank) {
  const Match& match = found.matches[rank];
  const int64_t length = match.end - match.start;
  const int64_t start = std::max<int64_t>(match.start - length / 2, 0);
  WK_ASSIGN_OR_RETURN(
      const RecordingPiece piece,
      client.ReadRecording(collection, match.id, {.start = start, .length = 2 * length}));
  if (piece.values.length() < match.end - start) {
    return absl::AbortedError("a recording was replaced while it was being drawn");
  }
  const std::span<const double> around = piece.values.channel(0);
  const std::span<const double> subsequence = around.subspan(match.start - start, length);
  const Normalize normalize = found.settings.normalize.value_or(Normalize::kZ);
  return LineChart{
      .title = fmt::format("{}. distance {:.4g}, from {}", rank + 1, match.distance, match.start),
      .x = {.whole = true},
      .curves = {{"", TraceOf(around, start), kGray, Stroke::kThin},
                 {match.id, TraceOf(subsequence, match.start), Color(rank), Stroke::kBold},
                 {"pattern", Overlay(pattern, subsequence, match.start, normalize), kInk,
                  Stroke::kThin}},
      .width = kWidth / kCloseUpColumns,
      .height = 140};
}

}  // namespace

absl::StatusOr<std::string> DrawMatches(const Client& client, std::string_view collection,
                                        const Pattern& pattern, const Matches& found) {
  Values values = pattern.values;
  if (!pattern.id.empty()) {
    WK_ASSIGN_OR_RETURN(RecordingPiece piece,
                        client.ReadRecording(collection, pattern.id,
                                             {.start = pattern.start, .length = pattern.length}));
    values = std::move(piece.values);
  }
  const std::span<const double> first_channel = ChannelAs(values, found.settings.channel_names, 0);
  if (found.matches.empty()) {
    return ToSvg(
        Draw({.title = fmt::format("No match in {}", collection),
              .x = {.label = "position", .whole = true},
              .y = {.label = ChannelTitle({{}, values.channels, found.settings.channel_names}, 0)},
              .curves = {{"pattern", TraceOf(first_channel)}}}));
  }
  std::vector<Figure> panels;
  std::vector<std::string_view> shown;
  for (const Match& match : found.matches) {
    if (shown.size() == kMostRecordings || std::ranges::count(shown, match.id) > 0) continue;
    shown.push_back(match.id);
    WK_ASSIGN_OR_RETURN(const LineChart chart, Overview(client, collection, match, found));
    panels.push_back(Draw(chart));
  }
  std::vector<Figure> close_ups;
  for (size_t rank = 0; rank < std::min(found.matches.size(), kMostCloseUps); ++rank) {
    WK_ASSIGN_OR_RETURN(const LineChart chart,
                        CloseUp(client, collection, first_channel, found, rank));
    close_ups.push_back(Draw(chart));
  }
  panels.push_back(Grid(close_ups, kCloseUpColumns));
  return ToSvg(Grid(panels, 1));
}

}  // namespace warpkin::report
