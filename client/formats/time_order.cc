#include "client/formats/time_order.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "absl/time/time.h"
#include "client/base/errors.h"
#include "client/formats/cells/cells.h"
#include "client/formats/cells/times.h"
#include "client/formats/tidy.h"
#include "common/status_macros.h"

namespace warpkin::formats {
namespace {

constexpr double kHour = 3600;

bool RiseStrictly(std::span<const double> times) {
  return std::ranges::adjacent_find(times, std::greater_equal()) == times.end();
}

absl::Time InstantOf(double time) { return absl::FromUnixSeconds(std::llround(std::floor(time))); }

// A step back of twelve hours or more is a step to the next day.
void PassMidnights(Timeline& timeline, std::span<double> times) {
  std::optional<double> previous = timeline.last;
  for (double& time : times) {
    if (previous >= time + timeline.midnights + 12 * kHour) timeline.midnights += kSecondsPerDay;
    time += timeline.midnights;
    previous = time;
  }
}

// A local time that does not follow the one before it is its second occurrence, if it has one.
void PassClockChanges(absl::TimeZone zone, std::optional<double> previous,
                      std::span<double> times) {
  for (double& time : times) {
    if (previous >= time) {
      const absl::Time instant = InstantOf(time);
      const absl::TimeZone::TimeInfo local = zone.At(zone.At(instant).cs);
      const double second = time + absl::ToDoubleSeconds(local.post - instant);
      if (second > previous) time = second;
    }
    previous = time;
  }
}

// Reads times that a clock shows more than once so that they rise or, if the file has the newest
// first, so that they fall. They stay as they are if neither can be done.
void Unwind(const FileContext& file, Timeline& timeline, ParsedSeries& parsed) {
  const bool of_day = parsed.time_kind == TimeKind::kTimeOfDay;
  if (!of_day && (parsed.time_kind != TimeKind::kLocal || !file.options.time_zone)) return;
  const auto unwind = [&](Timeline& line, std::span<double> times) {
    if (of_day) return PassMidnights(line, times);
    PassClockChanges(*file.options.time_zone, line.last, times);
  };
  std::vector<double> forward = parsed.times;
  unwind(timeline, forward);
  if (!timeline.last && !std::ranges::is_sorted(forward)) {
    std::vector<double> backward(parsed.times.rbegin(), parsed.times.rend());
    Timeline unused;
    unwind(unused, backward);
    const bool newest_first = std::ranges::is_sorted(backward);
    if (newest_first) forward.assign(backward.rbegin(), backward.rend());
    // Times of day in no order are those of one day.
    if (!newest_first && of_day) return;
  }
  parsed.times = std::move(forward);
}

// Clocks are set back by an hour at most, at night, in spring or autumn.
bool MayBeClockChange(double from, double to) {
  if (to > from || from - to > kHour) return false;
  const absl::CivilHour local = absl::ToCivilHour(InstantOf(to), absl::UTCTimeZone());
  const int month = local.month();
  const bool season = (month >= 2 && month <= 4) || (month >= 9 && month <= 11);
  return season && (local.hour() >= 23 || local.hour() < 4);
}

// The first point at which local clocks may have been set back.
std::optional<size_t> FindClockChange(const FileContext& file, const Timeline& timeline,
                                      const ParsedSeries& parsed) {
  if (parsed.time_kind != TimeKind::kLocal || file.options.time_zone) return std::nullopt;
  const std::vector<double>& times = parsed.times;
  const bool newest_first = !timeline.last && times.front() > times.back();
  // --repeated-times says what to do with a time that occurs twice.
  std::vector<double> merged;
  if (file.options.repeated_times) merged = times;
  std::ranges::sort(merged);
  for (size_t i = timeline.last ? 0 : 1; i < times.size(); ++i) {
    const double before = i == 0 ? *timeline.last : times[i - 1];
    const bool change =
        newest_first ? MayBeClockChange(times[i], before) : MayBeClockChange(before, times[i]);
    if (change && std::ranges::equal_range(merged, times[i]).size() < 2) return i;
  }
  return std::nullopt;
}

// The first point at which a counter seems to start again: it falls by more than half of its range,
// and otherwise it mostly rises.
std::optional<size_t> FindRestart(std::span<const double> times) {
  const auto [least, greatest] = std::ranges::minmax(times);
  std::optional<size_t> restart;
  size_t falls = 0;
  for (size_t i = 1; i < times.size(); ++i) {
    if (times[i] < times[i - 1]) ++falls;
    if (!restart && times[i - 1] - times[i] > (greatest - least) / 2) restart = i;
  }
  return falls == 1 || 4 * falls < times.size() ? restart : std::nullopt;
}

// Turns the faults in the order of one series into refusals.
class Refusals {
 public:
  Refusals(const FileContext& file, const ParsedSeries& parsed) : file_(file), parsed_(parsed) {}

  absl::Status ClockChange(size_t point) const {
    return Invalid(
        "{}: the time goes back or stands still at night, as when daylight saving ends; give "
        "--time-zone with the clock's zone, such as Europe/Berlin{}",
        Place(point), OrFileOrder());
  }

  absl::Status Backward(size_t point) const {
    const bool of_day = parsed_.time_kind == TimeKind::kTimeOfDay;
    return Invalid(
        "{}: the time goes back{}; give --sort-times to put the points in time order{}{}",
        Place(point), of_day ? "" : " to " + Spelling(point),
        of_day ? " if none is past midnight" : "", OrFileOrder());
  }

  // `distinct` is the number of different times. A rule that would merge most rows is no advice.
  absl::Status Repeated(size_t point, size_t distinct) const {
    const size_t points = parsed_.times.size();
    const bool many = 10 * distinct < 9 * points;
    std::string advice = "--repeated-times first, last or mean to keep one point for each time";
    if (many && !file_.advice_on_repeats.empty()) {
      advice = file_.advice_on_repeats;
    } else if (2 * distinct < points && !file_.file_order_flags.empty()) {
      advice = "--id-column if a column names several series";
    }
    return Invalid("{}: the time {} occurs twice, and {} share {}; give {}{}", Place(point),
                   Spelling(point), Counted(points, "point"), Counted(distinct, "time"), advice,
                   OrFileOrder());
  }

 private:
  std::string Place(size_t point) const { return file_.Place(parsed_, 0, point); }

  std::string Spelling(size_t point) const {
    return FormatTime(parsed_.times[point], ClockOf(parsed_.time_kind));
  }

  std::string OrFileOrder() const {
    if (file_.file_order_flags.empty()) return "";
    return ", or " + file_.file_order_flags + " to keep every row in the file's order";
  }

  const FileContext& file_;
  const ParsedSeries& parsed_;
};

// Refuses times that go back, unless sorting them is the only plausible reading.
absl::Status CheckSortable(const FileContext& file, const ParsedSeries& parsed) {
  const std::vector<double>& times = parsed.times;
  const auto back = std::ranges::is_sorted_until(times);
  if (back == times.end() || file.options.sort_times) return absl::OkStatus();
  const Refusals refusals(file, parsed);
  const auto first_back = static_cast<size_t>(back - times.begin());
  if (file.in_pieces && !parsed.any_order) return refusals.Backward(first_back);
  if (std::ranges::is_sorted(times, std::greater())) return absl::OkStatus();
  if (parsed.time_kind == TimeKind::kTimeOfDay) return refusals.Backward(first_back);
  if (parsed.time_kind != TimeKind::kNumber) return absl::OkStatus();
  const std::optional<size_t> restart = FindRestart(times);
  return restart ? refusals.Backward(*restart) : absl::OkStatus();
}

// Stores in the first of `points` the mean of those that are present.
void Average(Values& values, std::span<const size_t> points) {
  for (int channel = 0; channel < values.channels; ++channel) {
    const std::span<double> data = values.channel(channel);
    double sum = 0;
    double count = 0;
    for (const size_t point : points) {
      if (std::isnan(data[point])) continue;
      sum += data[point];
      ++count;
    }
    data[points[0]] =
        count == 0 ? kMissing : std::clamp(sum / count, -kMaxMagnitude, kMaxMagnitude);
  }
}

absl::Status SortAndMerge(FileContext& file, ParsedSeries& parsed) {
  const std::vector<double>& times = parsed.times;
  std::vector<size_t> order(times.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&times](size_t point) { return std::pair(times[point], point); });
  const std::optional<RepeatedTimes> rule = file.options.repeated_times;
  std::vector<size_t> kept;
  std::optional<size_t> first_repeat;
  for (size_t first = 0, end = 0; first < order.size(); first = end) {
    while (end < order.size() && times[order[end]] == times[order[first]]) ++end;
    const std::span<const size_t> same = std::span(order).subspan(first, end - first);
    if (same.size() > 1 && !first_repeat) first_repeat = same[1];
    if (same.size() > 1 && rule == RepeatedTimes::kMean) Average(parsed.values, same);
    kept.push_back(rule == RepeatedTimes::kLast ? same.back() : same.front());
  }
  if (first_repeat && !rule) return Refusals(file, parsed).Repeated(*first_repeat, kept.size());
  // Runs over the same times, which the rule merges, are meant to go back.
  if (2 * kept.size() > order.size()) WK_RETURN_IF_ERROR(CheckSortable(file, parsed));
  if (!std::ranges::is_sorted(times)) ++file.summary.reordered;
  file.summary.repeated_times += std::ssize(order) - std::ssize(kept);
  Select(parsed, kept);
  return absl::OkStatus();
}

// By how much the steps of evenly spaced times may differ.
double ToleranceOf(double least_step, TimeKind kind) {
  constexpr double kHour = 3'600;
  const bool dated = ClockOf(kind) == Clock::kUtc;
  if (dated && least_step > 27 * kSecondsPerDay) return 3.1 * kSecondsPerDay;  // Months and years.
  if (dated && least_step >= kSecondsPerDay - kHour) return 2 * kHour;         // The clocks change.
  return 1e-3 * least_step;  // Decimal times are not exact in binary.
}

bool AreEven(const Timeline& timeline, TimeKind kind) {
  return timeline.greatest_step <= timeline.least_step + ToleranceOf(timeline.least_step, kind);
}

}  // namespace

absl::Status OrderByTime(FileContext& file, Timeline& timeline, ParsedSeries& parsed) {
  const std::vector<double>& times = parsed.times;
  const auto in_order = [&] { return timeline.last < times[0] && RiseStrictly(times); };
  if (times.empty() || (timeline.midnights == 0 && in_order())) return absl::OkStatus();
  Unwind(file, timeline, parsed);
  if (in_order()) return absl::OkStatus();

  const Refusals refusals(file, parsed);
  // Where other columns tell the rows apart, repeats at night are no sign of a clock change.
  if (!file.options.sort_times && file.advice_on_repeats.empty()) {
    const std::optional<size_t> change = FindClockChange(file, timeline, parsed);
    if (change) return refusals.ClockChange(*change);
  }
  if (timeline.last == times[0]) return refusals.Repeated(0, times.size() - 1);
  if (timeline.last > times[0]) return refusals.Backward(0);
  return SortAndMerge(file, parsed);
}

void MeasureSteps(FileContext& file, const ParsedSeries& parsed, Timeline& timeline) {
  for (const double time : parsed.times) {
    if (timeline.last) {
      timeline.least_step = std::min(timeline.least_step, time - *timeline.last);
      timeline.greatest_step = std::max(timeline.greatest_step, time - *timeline.last);
    }
    timeline.last = time;
  }
  if (timeline.uneven || AreEven(timeline, parsed.time_kind)) return;
  timeline.uneven = true;
  if (file.summary.uneven++ > 0) return;
  const Clock clock = ClockOf(parsed.time_kind);
  file.summary.first_uneven = fmt::format("{} has steps from {} to {}", Quoted(parsed.id),
                                          FormatStep(timeline.least_step, clock),
                                          FormatStep(timeline.greatest_step, clock));
}

}  // namespace warpkin::formats
