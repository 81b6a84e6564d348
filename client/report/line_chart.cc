#include "client/report/line_chart.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "fmt/core.h"

namespace warpkin::report {
namespace {

constexpr int kLine = 17;  // The height of a line of text.
constexpr int kPad = 8;
constexpr int kRightMargin = 24;
constexpr int kSwatch = 20;
constexpr int kLeastTickBudget = 5;  // With fewer, rounding the step could leave a single tick.

bool IsDotted(Stroke stroke) { return stroke == Stroke::kDots || stroke == Stroke::kSpecks; }

Scale Fit(const LineChart& chart, const Axis& axis, double Point::* coordinate, int most_ticks) {
  double low = std::numeric_limits<double>::infinity();
  double high = -low;
  for (const Curve& curve : chart.curves) {
    for (const Point& point : curve.points) {
      const double value = point.*coordinate;
      if (!std::isfinite(value) || (axis.log && value <= 0)) continue;
      low = std::min(low, value);
      high = std::max(high, value);
    }
  }
  return {axis, low, high, most_ticks};
}

// A path through pixel positions. Round caps make a dot of any point that stands alone.
std::string PathElement(const Curve& style, const std::vector<Point>& pixels) {
  std::string steps;
  bool joined = false;
  for (const Point& pixel : pixels) {
    const bool shown = std::isfinite(pixel.x) && std::isfinite(pixel.y);
    if (shown) {
      steps += fmt::format("{}{:.1f} {:.1f}{}", joined ? "L" : "M", pixel.x, pixel.y,
                           joined ? "" : "h0");
    }
    joined = shown && !IsDotted(style.stroke);
  }
  // In the order of Stroke's values.
  constexpr std::array kWidths = {1.6, 0.7, 2.4, 1.4, 7.0, 0.6, 2.6};
  const bool area = style.stroke == Stroke::kArea;
  return fmt::format(
      R"(<path d="{}{}" fill="{}" fill-opacity="0.3" stroke="{}" stroke-width="{}"{} )"
      R"(stroke-linecap="round" stroke-linejoin="round"/>)",
      steps, area && !steps.empty() ? "Z" : "", area ? style.color : "none", style.color,
      kWidths[static_cast<size_t>(style.stroke)],
      style.stroke == Stroke::kDashed ? R"( stroke-dasharray="4 4")" : "");
}

std::string Swatch(const Curve& curve, double x, double y) {
  const double end = x + kSwatch - 5;
  if (IsDotted(curve.stroke)) return PathElement(curve, {{(x + end) / 2, y}});
  if (curve.stroke != Stroke::kArea) return PathElement(curve, {{x, y}, {end, y}});
  return PathElement(curve, {{x, y - 5}, {end, y - 5}, {end, y + 5}, {x, y + 5}});
}

// The title and the legend, which wraps.
Figure Heading(const LineChart& chart, double left) {
  const double right = chart.width - kPad;
  Figure heading{chart.width, kPad + kLine};
  heading.elements =
      TextElement(left, heading.height - 4, chart.title, right - left, R"(font-weight="bold")");
  double x = right;
  for (const Curve& curve : chart.curves) {
    if (curve.name.empty()) continue;
    const double width = kSwatch + TextWidth(curve.name);
    if (x + width > right) {
      x = left;
      heading.height += kLine;
    }
    heading.elements += Swatch(curve, x, heading.height - 8);
    heading.elements +=
        TextElement(x + kSwatch, heading.height - 4, curve.name, right - x - kSwatch);
    x += width + kPad;
  }
  return heading;
}

// Of two texts that would run into each other, the longer stays, or else the later. A long one may
// spell a date that those after it leave out.
std::vector<Tick> WithoutOverlaps(const Scale& scale, double width) {
  std::vector<Tick> ticks = scale.ticks();
  for (size_t i = 1; i < ticks.size(); ++i) {
    std::string& before = ticks[i - 1].text;
    std::string& text = ticks[i].text;
    const double room =
        width * (scale.Fraction(ticks[i].value) - scale.Fraction(ticks[i - 1].value));
    if (TextWidth(before) + TextWidth(text) <= 2 * room) continue;
    (before.size() > text.size() ? text : before).clear();
  }
  return ticks;
}

}  // namespace

Figure Draw(const LineChart& chart) {
  const Scale y_scale =
      Fit(chart, chart.y, &Point::y, std::max(chart.height / 36, kLeastTickBudget));
  const Scale x_scale =
      Fit(chart, chart.x, &Point::x, std::max(chart.width / 80, kLeastTickBudget));
  double tick_room = chart.y.ticks ? TextWidth(chart.widest_tick) : 0;
  for (const Tick& tick : y_scale.ticks()) tick_room = std::max(tick_room, TextWidth(tick.text));
  const double left = kPad + (chart.y.label.empty() ? 0 : kLine) + tick_room + kPad;
  const double width = chart.width - left - kRightMargin;

  Figure figure = Heading(chart, left);
  const double top = figure.height + kPad;
  const double bottom = top + chart.height;
  const auto to_x = [&](double x) { return left + width * x_scale.Fraction(x); };
  const auto to_y = [&](double y) { return bottom - chart.height * y_scale.Fraction(y); };
  constexpr std::string_view kCentered = R"(text-anchor="middle")";
  std::string& out = figure.elements;
  std::string rules;
  for (const Tick& tick : y_scale.ticks()) {
    rules += fmt::format("M{:.1f} {:.1f}h{:.1f}", left, to_y(tick.value), width);
    out += TextElement(left - 5, to_y(tick.value) + 4, tick.text, left, R"(text-anchor="end")");
  }
  for (const Tick& tick : WithoutOverlaps(x_scale, width)) {
    rules += fmt::format("M{:.1f} {:.1f}v{}", to_x(tick.value), top, chart.height);
    out += TextElement(to_x(tick.value), bottom + kLine - 2, tick.text, width, kCentered);
  }
  out += fmt::format(R"(<path d="{}" stroke="#e8e8e8"/>)", rules);
  out += fmt::format(
      R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{}" fill="none" stroke="#bbb"/>)", left,
      top, width, chart.height);
  out += TextElement(left + width / 2, bottom + 2 * kLine, chart.x.label, width, kCentered);
  out += TextElement(-(top + bottom) / 2, kPad + 10, chart.y.label, chart.height + 2 * kLine,
                     R"svg(text-anchor="middle" transform="rotate(-90)")svg");
  for (const Curve& curve : chart.curves) {
    std::vector<Point> pixels;
    pixels.reserve(curve.points.size());
    for (const Point& point : curve.points) pixels.push_back({to_x(point.x), to_y(point.y)});
    out += PathElement(curve, pixels);
  }
  figure.height = static_cast<int>(bottom) + (chart.x.label.empty() ? 1 : 2) * kLine + kPad;
  return figure;
}

}  // namespace warpkin::report
