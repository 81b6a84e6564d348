#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "client/base/describe.h"
#include "client/base/text.h"
#include "client/base/values.h"
#include "client/formats/cells/times.h"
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
// Beyond the close-ups, more matches than this would hide the recording if they were shaded in it.
constexpr size_t kMostShaded = 40;
constexpr std::string_view kRecordingColor = "#555555";
constexpr std::string_view kOtherMatchColor = "#8a6fc0";
constexpr std::string_view kWidestTick = "-0.0001";
// Of a longer recording, the overview shows this many values around its best match.
constexpr int64_t kMostOverviewValues = 20'000'000;

// The pattern at the level and size of `subsequence`, as far as the normalisation ignores those.
std::vector<Point> Overlay(std::span<const double> pattern, std::span<const double> subsequence,
                           int64_t start, std::span<const double> times, Normalize normalize) {
  std::vector<Point> points = TraceOf(pattern, start, times);
  if (normalize == Normalize::kNone) return points;
  const Moments from(pattern);
  const Moments to(subsequence);
  const bool scaled = normalize == Normalize::kZ && from.deviation > 0;
  const double factor = scaled ? to.deviation / from.deviation : 1;
  for (Point& point : points) point.y = to.mean + factor * (point.y - from.mean);
  return points;
}

absl::Status Replaced() {
  return absl::AbortedError("a recording was replaced or expired while it was being drawn");
}

// The first position that has not expired.
absl::StatusOr<int64_t> FirstHeld(const Client& client, std::string_view collection,
                                  std::string_view id) {
  WK_ASSIGN_OR_RETURN(const RecordingPiece none,
                      client.ReadRecording(collection, id, {.length = 0}));
  return none.start.value_or(0);
}

// Where a match begins and ends on the x axis.
double FirstX(const Match& match) {
  return match.start_time.value_or(static_cast<double>(match.start));
}
double LastX(const Match& match) {
  return match.end_time.value_or(static_cast<double>(match.end - 1));
}

std::pair<double, double> RangeOf(std::span<const Point> points, double Point::* coordinate) {
  double low = INFINITY;
  double high = -low;
  for (const Point& point : points) {
    low = std::fmin(low, point.*coordinate);
    high = std::fmax(high, point.*coordinate);
  }
  return {low, high};
}

// Leaves out the points that would be drawn on top of an earlier one.
std::vector<Point> Thinned(std::span<const Point> points) {
  constexpr int kRows = 100;
  const auto cell = [](double value, std::pair<double, double> range, int cells) {
    const auto [low, high] = range;
    return low < high ? static_cast<int>((value - low) / (high - low) * cells) : 0;
  };
  const auto xs = RangeOf(points, &Point::x);
  const auto ys = RangeOf(points, &Point::y);
  std::set<std::pair<int, int>> used;
  std::vector<Point> kept;
  for (const Point& point : points) {
    if (used.emplace(cell(point.x, xs, kWidth), cell(point.y, ys, kRows)).second) {
      kept.push_back(point);
    }
  }
  return kept;
}

// Shades the matches with these ranks in a chart of their recording.
void Shade(const Matches& found, std::span<const size_t> ranks, LineChart& chart) {
  const auto [low, high] = RangeOf(chart.curves.front().points, &Point::y);
  const bool shades_others = ranks.size() <= kMostShaded + kMostCloseUps;
  std::string name_of_others = "other matches";
  for (const size_t rank : ranks) {
    const bool named = rank < kMostCloseUps;
    if (!named && !shades_others) break;
    const double from = FirstX(found.matches[rank]);
    const double to = LastX(found.matches[rank]);
    // Better matches stand taller, so that a close one cannot hide them.
    const size_t place = std::min(rank, kMostCloseUps);
    const double top = high + (high - low) * static_cast<double>(1 + kMostCloseUps - place) / 16;
    const std::string_view color = named ? Color(rank) : kOtherMatchColor;
    chart.curves.push_back({named ? "" : std::exchange(name_of_others, ""),
                            {{from, low}, {from, top}, {to, top}, {to, low}},
                            color,
                            Stroke::kArea});
    if (!named) continue;
    chart.curves.push_back(
        {fmt::format("match {}", rank + 1), {{(from + to) / 2, top}}, color, Stroke::kDots});
  }
}

// A dot for each match at its distance, to go under the chart of their recording.
LineChart Distances(const Matches& found, std::span<const size_t> ranks, const Axis& x) {
  const Stroke stroke = ranks.size() > kMostShaded ? Stroke::kSpecks : Stroke::kDots;
  LineChart chart{.x = x,
                  .y = {.label = "distance"},
                  .curves = {{"other matches", {}, kOtherMatchColor, stroke}},
                  .width = kWidth,
                  .height = 110,
                  .widest_tick = kWidestTick};
  std::vector<Point> others;
  for (const size_t rank : ranks) {
    const Match& match = found.matches[rank];
    const Point point{(FirstX(match) + LastX(match)) / 2, match.distance};
    if (rank < kMostCloseUps) {
      chart.curves.push_back(
          {fmt::format("match {}", rank + 1), {point}, Color(rank), Stroke::kDots});
    } else {
      others.push_back(point);
    }
  }
  chart.title = "The distance of each match";
  chart.curves.front().points = Thinned(others);
  return chart;
}

// The recording of `best` with its matches, and their distances if not all are shown close up.
absl::StatusOr<Figure> Overview(const Client& client, std::string_view collection,
                                const Match& best, const Matches& found) {
  WK_ASSIGN_OR_RETURN(const SeriesInfo info, client.GetRecording(collection, best.id));
  WK_ASSIGN_OR_RETURN(const int64_t first, FirstHeld(client, collection, best.id));
  const int64_t held = info.length - std::min(first, info.length);
  const int64_t count = std::min(held, kMostOverviewValues / info.channels);
  const int64_t start =
      first + std::clamp<int64_t>(best.start - count / 2 - first, 0, held - count);
  // A read of everything does not fail if more points expire meanwhile.
  const ReadOptions part = count < held ? ReadOptions{start, count} : ReadOptions{};
  std::optional<Trace> trace;
  const auto add = [&](const RecordingPiece& piece) {
    if (!trace) trace.emplace(piece.start.value_or(0), count);
    trace->Add(piece.values.channel(0), piece.times);
    return absl::OkStatus();
  };
  WK_RETURN_IF_ERROR(client.ReadRecording(collection, best.id, part, add));
  if (!trace || count == 0) return Replaced();
  std::vector<size_t> ranks;
  for (size_t rank = 0; rank < found.matches.size(); ++rank) {
    const Match& match = found.matches[rank];
    if (match.id == best.id && match.start >= start && match.end <= start + count) {
      ranks.push_back(rank);
    }
  }
  LineChart chart{
      .title = fmt::format("{} in {}{} ({})", Counted(ranks.size(), "match"),
                           count < held ? "part of " : "", best.id, Describe(found.settings)),
      .x = AxisOf(best.clock),
      .y = {.label = ChannelTitle({{}, info.channels, found.settings.channel_names}, 0)},
      .curves = {{"recording", std::move(*trace).Finish(), kRecordingColor, Stroke::kThin}},
      .width = kWidth,
      .height = 150,
      .widest_tick = kWidestTick};
  if (chart.y.label.empty()) chart.y.label = "value";
  Shade(found, ranks, chart);
  if (ranks.empty() || ranks.back() < kMostCloseUps) return Draw(chart);
  std::tie(chart.x.min, chart.x.max) = RangeOf(chart.curves.front().points, &Point::x);
  const LineChart distances = Distances(found, ranks, chart.x);
  chart.x.label.clear();
  return Grid({Draw(chart), Draw(distances)}, 1);
}

absl::StatusOr<LineChart> CloseUp(const Client& client, std::string_view collection,
                                  std::span<const double> pattern, const Matches& found,
                                  size_t rank) {
  const Match& match = found.matches[rank];
  const int64_t length = match.end - match.start;
  WK_ASSIGN_OR_RETURN(const int64_t first, FirstHeld(client, collection, match.id));
  const int64_t start = std::max(match.start - length / 2, first);
  WK_ASSIGN_OR_RETURN(
      const RecordingPiece piece,
      client.ReadRecording(collection, match.id, {.start = start, .length = 2 * length}));
  if (match.start < start || piece.values.length() < match.end - start) return Replaced();
  const std::span<const double> around = piece.values.channel(0);
  const std::span<const double> subsequence = around.subspan(match.start - start, length);
  const Normalize normalize = found.settings.normalize.value_or(Normalize::kZ);
  std::span<const double> times = piece.times;
  if (!times.empty()) times = times.subspan(match.start - start, length);
  const std::string from = match.start_time ? formats::FormatTime(*match.start_time, match.clock)
                                            : std::to_string(match.start);
  Axis x = AxisOf(match.clock);
  x.label = "from " + from;
  return LineChart{
      .title = fmt::format("{}. distance {:.4g} in {}", rank + 1, match.distance, match.id),
      .x = std::move(x),
      .curves = {{"around", TraceOf(around, start, piece.times), kGray, Stroke::kThin},
                 {fmt::format("match {}", rank + 1), TraceOf(subsequence, match.start, times),
                  Color(rank), Stroke::kBold},
                 {"pattern", Overlay(pattern, subsequence, match.start, times, normalize), kInk,
                  Stroke::kDashed}},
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
    WK_ASSIGN_OR_RETURN(Figure overview, Overview(client, collection, match, found));
    panels.push_back(std::move(overview));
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
