#include "client/report/recording_figures.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <tuple>
#include <utility>

#include "client/base/describe.h"
#include "client/base/text.h"
#include "client/base/values.h"
#include "client/formats/cells/times.h"
#include "client/report/statistics.h"
#include "client/report/trace.h"
#include "common/status_macros.h"
#include "fmt/core.h"

namespace warpkin::report {
namespace {

constexpr size_t kMostRecordings = 4;
// Beyond the close-ups, more marks than this would hide the recording if they were shaded in it.
constexpr size_t kMostShaded = 40;
constexpr std::string_view kRecordingColor = "#555555";
constexpr std::string_view kOtherMatchColor = "#8a6fc0";
constexpr std::string_view kWidestTick = "-0.0001";
// Of a longer recording, the overview shows this many values around its best mark.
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
    if (used.emplace(cell(point.x, xs, kPictureWidth), cell(point.y, ys, kRows)).second) {
      kept.push_back(point);
    }
  }
  return kept;
}

std::string NameOf(const Marks& marks, size_t rank) {
  return fmt::format("{} {}", marks.noun, rank + 1);
}

// Shades the marks in a chart of their recording.
void Shade(const Marks& marks, LineChart& chart) {
  const auto [low, high] = RangeOf(chart.curves.front().points, &Point::y);
  const bool shades_others = marks.all.size() <= kMostShaded + kMostCloseUps;
  std::string name_of_others = fmt::format("other {}", marks.plural);
  std::set<size_t> in_legend;
  for (const auto& [match, rank, minor] : marks.all) {
    const bool named = rank < kMostCloseUps;
    if (!named && !shades_others) break;
    const double from = FirstX(*match);
    const double to = LastX(*match);
    // Better marks stand taller, so that a close one cannot hide them.
    const size_t place = minor ? kMostCloseUps : std::min(rank, kMostCloseUps);
    const double top = high + (high - low) * static_cast<double>(1 + kMostCloseUps - place) / 16;
    const std::string_view color = named ? Color(rank) : kOtherMatchColor;
    chart.curves.push_back({named ? "" : std::exchange(name_of_others, ""),
                            {{from, low}, {from, top}, {to, top}, {to, low}},
                            color,
                            Stroke::kArea});
    if (!named) continue;
    chart.curves.push_back({in_legend.insert(rank).second ? NameOf(marks, rank) : "",
                            {{(from + to) / 2, top}},
                            color,
                            minor ? Stroke::kSpecks : Stroke::kDots});
  }
}

// A dot for each mark at its distance, to go under the chart of their recording.
LineChart Distances(const Marks& marks, const Axis& x) {
  const Stroke stroke = marks.all.size() > kMostShaded ? Stroke::kSpecks : Stroke::kDots;
  LineChart chart{.title = fmt::format("The distance of each {}", marks.noun),
                  .x = x,
                  .y = {.label = "distance"},
                  .curves = {{fmt::format("other {}", marks.plural), {}, kOtherMatchColor, stroke}},
                  .width = kPictureWidth,
                  .height = 110,
                  .widest_tick = kWidestTick};
  std::vector<Point> others;
  std::set<size_t> in_legend;
  for (const auto& [match, rank, minor] : marks.all) {
    if (minor) continue;
    const Point point{(FirstX(*match) + LastX(*match)) / 2, match->distance};
    if (rank < kMostCloseUps) {
      const std::string name = in_legend.insert(rank).second ? NameOf(marks, rank) : "";
      chart.curves.push_back({name, {point}, Color(rank), Stroke::kDots});
    } else {
      others.push_back(point);
    }
  }
  chart.curves.front().points = Thinned(others);
  return chart;
}

// The recording of `best` with its marks, and their distances if not all are shown close up.
absl::StatusOr<Figure> Overview(const Client& client, std::string_view collection,
                                const Match& best, Marks marks) {
  WK_ASSIGN_OR_RETURN(const SeriesInfo info, client.GetRecording(collection, best.id));
  const int64_t first = info.first_position;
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
  std::erase_if(marks.all, [&](const Mark& mark) {
    return mark.match->id != best.id || mark.match->start < start ||
           mark.match->end > start + count;
  });
  std::set<size_t> ranks;
  for (const Mark& mark : marks.all) ranks.insert(mark.rank);
  LineChart chart{
      .title = fmt::format("{} in {}{} ({})", Counted(ranks.size(), marks.noun),
                           count < held ? "part of " : "", best.id, Describe(marks.settings)),
      .x = AxisOf(best.clock),
      .y = {.label = ChannelTitle({{}, info.channels, marks.settings.channel_names}, 0)},
      .curves = {{"recording", std::move(*trace).Finish(), kRecordingColor, Stroke::kThin}},
      .width = kPictureWidth,
      .height = 150,
      .widest_tick = kWidestTick};
  if (chart.y.label.empty()) chart.y.label = "value";
  Shade(marks, chart);
  if (ranks.empty() || *ranks.rbegin() < kMostCloseUps) return Draw(chart);
  std::tie(chart.x.min, chart.x.max) = RangeOf(chart.curves.front().points, &Point::x);
  const LineChart distances = Distances(marks, chart.x);
  chart.x.label.clear();
  return Grid({Draw(chart), Draw(distances)}, 1);
}

}  // namespace

std::string SpellStart(const Match& match) {
  return match.start_time ? formats::FormatTime(*match.start_time, match.clock)
                          : std::to_string(match.start);
}

absl::StatusOr<std::vector<Figure>> DrawOverviews(const Client& client, std::string_view collection,
                                                  const Marks& marks) {
  std::vector<Figure> panels;
  std::vector<std::string_view> shown;
  for (const Mark& mark : marks.all) {
    const Match& match = *mark.match;
    if (shown.size() == kMostRecordings || std::ranges::count(shown, match.id) > 0) continue;
    shown.push_back(match.id);
    WK_ASSIGN_OR_RETURN(Figure overview, Overview(client, collection, match, marks));
    panels.push_back(std::move(overview));
  }
  return panels;
}

absl::StatusOr<LineChart> CloseUp(const Client& client, std::string_view collection,
                                  const Marks& marks, const Mark& mark, const Overlaid& other) {
  const Match& match = *mark.match;
  const int64_t length = match.end - match.start;
  WK_ASSIGN_OR_RETURN(const SeriesInfo info, client.GetRecording(collection, match.id));
  const int64_t start = std::max(match.start - length / 2, info.first_position);
  WK_ASSIGN_OR_RETURN(
      const RecordingPiece piece,
      client.ReadRecording(collection, match.id, {.start = start, .length = 2 * length}));
  if (match.start < start || piece.values.length() < match.end - start ||
      other.channel >= piece.values.channels || std::ssize(other.values) != length) {
    return Replaced();
  }
  const std::span<const double> around = piece.values.channel(other.channel);
  const std::span<const double> subsequence = around.subspan(match.start - start, length);
  const Normalize normalize = marks.settings.normalize.value_or(Normalize::kZ);
  std::span<const double> times = piece.times;
  if (!times.empty()) times = times.subspan(match.start - start, length);
  Axis x = AxisOf(match.clock);
  x.label = "from " + SpellStart(match);
  return LineChart{
      .title = fmt::format("{}. distance {:.4g} in {}", mark.rank + 1, match.distance, match.id),
      .x = std::move(x),
      .y = {.label = ChannelTitle(piece.values, other.channel)},
      .curves = {{"around", TraceOf(around, start, piece.times), kGray, Stroke::kThin},
                 {NameOf(marks, mark.rank), TraceOf(subsequence, match.start, times),
                  Color(mark.rank), Stroke::kBold},
                 {other.name, Overlay(other.values, subsequence, match.start, times, normalize),
                  kInk, Stroke::kDashed}},
      .width = kPictureWidth / kCloseUpColumns,
      .height = 140};
}

}  // namespace warpkin::report
