#include <algorithm>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "client/base/describe.h"
#include "client/base/text.h"
#include "client/base/values.h"
#include "client/report/pictures.h"
#include "client/report/trace.h"
#include "common/status_macros.h"
#include "fmt/core.h"

namespace warpkin::report {
namespace {

constexpr int kWidth = 900;
constexpr int kMostChannels = 6;
constexpr size_t kMostNeighbors = 20;
constexpr size_t kMostLinks = 150;
constexpr int kMostSteps = 1'000;  // Of an envelope or a path.

// The outline of the highest and lowest values within `radius` of each position.
std::vector<Point> EnvelopeOf(std::span<const double> values, int radius) {
  const auto length = static_cast<int>(values.size());
  const int steps = std::min(length, kMostSteps);
  std::vector<Point> outline(2 * static_cast<size_t>(steps));
  for (int step = 0; step < steps; ++step) {
    const int at = step * (length - 1) / std::max(steps - 1, 1);
    const auto [low, high] =
        std::minmax_element(values.begin() + std::max(at - radius, 0),
                            values.begin() + std::min(at + radius + 1, length));
    outline[step] = {static_cast<double>(at), *high};
    outline[outline.size() - 1 - step] = {static_cast<double>(at), *low};
  }
  return outline;
}

// The distance comes first, so that a long id cannot push it out of the legend.
Curve NeighborCurve(const Answer& answer, size_t rank, std::vector<Point> points) {
  if (rank >= kPalette.size() - 1) {
    const size_t last = std::min(answer.neighbors.size(), kMostNeighbors);
    const bool first = rank == kPalette.size() - 1;
    return {first ? fmt::format("neighbours {} to {}", rank + 1, last) : "", std::move(points),
            kGray, Stroke::kThin};
  }
  const Neighbor& neighbor = answer.neighbors[rank];
  std::string name =
      fmt::format("{}. distance {:.4g}, {}", rank + 1, neighbor.distance, neighbor.id);
  if (!neighbor.label.empty()) name += fmt::format(" (label {})", neighbor.label);
  return {std::move(name), std::move(points), Color(rank)};
}

LineChart LinkedSeries(std::span<const double> a, std::span<const double> b,
                       const std::vector<PointPair>& path) {
  const auto [a_low, a_high] = std::ranges::minmax(a);
  const auto [b_low, b_high] = std::ranges::minmax(b);
  const double spread = std::max(a_high - a_low, b_high - b_low);
  const double lift = b_high - a_low + (spread > 0 ? spread / 3 : 1);
  std::vector<Point> links;
  for (size_t i = 0; i < path.size(); i += path.size() / kMostLinks + 1) {
    links.push_back({static_cast<double>(path[i].a), a[path[i].a] + lift});
    links.push_back({static_cast<double>(path[i].b), b[path[i].b]});
    links.push_back({NAN, NAN});
  }
  std::vector<Point> lifted = TraceOf(a);
  for (Point& point : lifted) point.y += lift;
  return {.x = {.label = "position", .whole = true},
          .y = {.ticks = false},
          .curves = {{"", std::move(links), kGray, Stroke::kThin},
                     {"", std::move(lifted), Color(0), Stroke::kBold},
                     {"", TraceOf(b), Color(1), Stroke::kBold}},
          .width = kWidth,
          .height = 280};
}

LineChart PathInWindow(const Prepared& a, const Prepared& b, const std::vector<PointPair>& path) {
  const auto last_a = static_cast<double>(a.values.length() - 1);
  const auto last_b = static_cast<double>(b.values.length() - 1);
  const double radius = std::max(a.radius, b.radius);
  const double above = std::min(radius + std::max(last_b - last_a, 0.0), last_b);
  const double below = std::min(radius + std::max(last_a - last_b, 0.0), last_a);
  std::vector<Point> steps;
  for (size_t i = 0; i < path.size(); ++i) {
    if (i % (path.size() / kMostSteps + 1) != 0 && i + 1 < path.size()) continue;
    steps.push_back({static_cast<double>(path[i].a), static_cast<double>(path[i].b)});
  }
  const std::vector<Point> window = {
      {0, 0},    {0, above}, {last_b - above, last_b}, {last_a, last_b}, {last_a, last_a - below},
      {below, 0}};
  return {.title = "The warping path",
          .x = {.label = "position in the upper series", .whole = true},
          .y = {.label = "position in the lower series", .whole = true},
          .curves = {{"window", window, kGray, Stroke::kArea}, {"path", std::move(steps)}},
          .width = 420,
          .height = 335};
}

}  // namespace

absl::StatusOr<std::string> DrawNeighbors(const Client& client, std::string_view collection,
                                          const Query& query, std::string_view name,
                                          const Answer& answer) {
  const Comparison& comparison = answer.settings.comparison;
  WK_ASSIGN_OR_RETURN(const Prepared prepared, client.Prepare(collection, query, comparison));
  std::vector<Prepared> neighbors(std::min(answer.neighbors.size(), kMostNeighbors));
  for (size_t rank = 0; rank < neighbors.size(); ++rank) {
    WK_ASSIGN_OR_RETURN(neighbors[rank],
                        client.Prepare(collection, {.id = answer.neighbors[rank].id}, comparison));
  }
  const int channels = prepared.values.channels;
  std::vector<Figure> panels;
  for (int channel = 0; channel < std::min(channels, kMostChannels); ++channel) {
    const std::span<const double> values = prepared.values.channel(channel);
    LineChart chart{.x = {.label = "position", .whole = true},
                    .y = {.label = ChannelTitle(prepared.values, channel)},
                    .width = kWidth,
                    .height = channels == 1 ? 340 : 150};
    if (prepared.radius > 0) {
      chart.curves.push_back({fmt::format("envelope, radius {}", prepared.radius),
                              EnvelopeOf(values, prepared.radius), "#bbbbbb", Stroke::kArea});
    }
    for (size_t rank = 0; rank < neighbors.size(); ++rank) {
      chart.curves.push_back(
          NeighborCurve(answer, rank, TraceOf(neighbors[rank].values.channel(channel))));
    }
    chart.curves.push_back({fmt::format("query {}", name), TraceOf(values), kInk, Stroke::kBold});
    if (channel == 0) {
      chart.title = fmt::format("{} in {} ({})", Counted(answer.neighbors.size(), "neighbour"),
                                collection, Describe(answer.settings));
    } else {
      for (Curve& curve : chart.curves) curve.name.clear();
    }
    panels.push_back(Draw(chart));
  }
  return ToSvg(Grid(panels, 1));
}

absl::StatusOr<std::string> DrawAlignment(const Client& client, std::string_view collection,
                                          const Query& a, const Query& b,
                                          const PairDistance& pair) {
  const Comparison& comparison = pair.settings.comparison;
  WK_ASSIGN_OR_RETURN(const Prepared upper, client.Prepare(collection, a, comparison));
  WK_ASSIGN_OR_RETURN(const Prepared lower, client.Prepare(collection, b, comparison));
  const auto outside = [&](const PointPair& step) {
    return step.a < 0 || step.a >= upper.values.length() || step.b < 0 ||
           step.b >= lower.values.length();
  };
  if (std::ranges::any_of(pair.path, outside) || upper.values.channels != lower.values.channels) {
    return absl::AbortedError("a series was replaced while it was being drawn");
  }
  const int channels = upper.values.channels;
  std::vector<Figure> panels;
  for (int channel = 0; channel < std::min(channels, kMostChannels); ++channel) {
    LineChart chart =
        LinkedSeries(upper.values.channel(channel), lower.values.channel(channel), pair.path);
    chart.y.label = ChannelTitle(upper.values, channel);
    if (channel == 0) {
      const double distance = pair.snn.has_value() ? pair.primary_distance : pair.distance;
      chart.title = fmt::format("Distance {} ({})", FormatReal(distance), Describe(pair.settings));
      chart.curves[1].name = a.id.empty() ? "first series" : a.id;
      chart.curves[2].name = b.id.empty() ? "second series" : b.id;
    }
    panels.push_back(Draw(chart));
  }
  panels.push_back(Draw(PathInWindow(upper, lower, pair.path)));
  return ToSvg(Grid(panels, 1));
}

}  // namespace warpkin::report
