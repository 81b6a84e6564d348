#include "client/cli/formats/tidy.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "client/cli/errors.h"
#include "client/cli/formats/cells.h"
#include "client/cli/formats/times.h"
#include "core/base/status_macros.h"

namespace warpkin::cli {
namespace {

// Steps that differ by less than this share are even: decimal times are not exact in binary.
constexpr double kStepTolerance = 1e-3;
// The most values that --time-step may insert into one series, so that a wrong unit fails at once.
constexpr double kMostInserted = 1e8;
constexpr size_t kNoPoint = SIZE_MAX;

constexpr auto kIsNan = [](double value) { return std::isnan(value); };

size_t LengthOf(const Values& values) { return static_cast<size_t>(values.length()); }

bool AnyMissing(const Values& values, size_t point) {
  for (size_t i = point; i < values.data.size(); i += LengthOf(values)) {
    if (std::isnan(values.data[i])) return true;
  }
  return false;
}

// Rebuilds the stretch from the listed points. kNoPoint adds a missing one, with the time and line
// of the one before it.
void Select(Stretch& stretch, std::span<const size_t> points) {
  std::vector<double> data;
  data.reserve(points.size() * static_cast<size_t>(stretch.values.channels));
  for (int channel = 0; channel < stretch.values.channels; ++channel) {
    const std::span<const double> values = stretch.values.channel(channel);
    for (const size_t point : points) data.push_back(point == kNoPoint ? kMissing : values[point]);
  }
  stretch.values.data = std::move(data);
  const auto select = [points]<typename T>(std::vector<T>& list) {
    if (list.empty()) return;
    std::vector<T> selected;
    selected.reserve(points.size());
    for (const size_t point : points) {
      selected.push_back(point == kNoPoint ? selected.back() : list[point]);
    }
    list = std::move(selected);
  };
  select(stretch.times);
  select(stretch.origin.lines);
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

absl::Status RepeatedTime(const Job& job, const Stretch& stretch, size_t point) {
  return Invalid("{}: the time {} occurs twice; give --repeated-times first, last or mean{}",
                 job.Place(stretch, 0, point), FormatTime(stretch.times[point], stretch.clock),
                 stretch.origin.lines.empty() || stretch.any_order
                     ? ""
                     : ", or --id-column if the file holds several series");
}

absl::Status BackwardTime(const Job& job, const Stretch& stretch, size_t point) {
  return Invalid("{}: the time goes back to {}; give --sort-times to put the points in time order",
                 job.Place(stretch, 0, point), FormatTime(stretch.times[point], stretch.clock));
}

// Fills each gap along the line between its neighbours, and the ends with the nearest value.
void Interpolate(std::span<double> values, std::span<const double> times) {
  const auto at = [times](size_t i) { return times.empty() ? static_cast<double>(i) : times[i]; };
  size_t before = kNoPoint;
  for (size_t after = 0; after < values.size(); ++after) {
    if (std::isnan(values[after])) continue;
    for (size_t i = before + 1; i < after; ++i) {
      values[i] = before == kNoPoint ? values[after]
                                     : std::lerp(values[before], values[after],
                                                 (at(i) - at(before)) / (at(after) - at(before)));
    }
    before = after;
  }
  std::ranges::fill(values.subspan(before + 1), values[before]);
}

}  // namespace

absl::Status OrderByTime(Job& job, const Timeline& timeline, Stretch& stretch) {
  const std::vector<double>& times = stretch.times;
  if (times.empty()) return absl::OkStatus();
  if (timeline.last == times[0]) return RepeatedTime(job, stretch, 0);
  if (timeline.last > times[0]) return BackwardTime(job, stretch, 0);
  if (std::ranges::adjacent_find(times, std::greater_equal()) == times.end())
    return absl::OkStatus();

  std::vector<size_t> order(times.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&times](size_t point) { return std::pair(times[point], point); });
  const std::optional<RepeatedTimes> rule = job.options.repeated_times;
  std::vector<size_t> kept;
  for (size_t first = 0, end = 0; first < order.size(); first = end) {
    while (end < order.size() && times[order[end]] == times[order[first]]) ++end;
    const std::span<const size_t> same = std::span(order).subspan(first, end - first);
    if (same.size() > 1 && !rule) return RepeatedTime(job, stretch, same[1]);
    if (same.size() > 1 && rule == RepeatedTimes::kMean) Average(stretch.values, same);
    kept.push_back(rule == RepeatedTimes::kLast ? same.back() : same.front());
  }
  if (const auto back = std::ranges::is_sorted_until(times); back != times.end()) {
    if (job.in_pieces && !stretch.any_order) {
      return BackwardTime(job, stretch, static_cast<size_t>(back - times.begin()));
    }
    ++job.summary.reordered;
  }
  job.summary.repeated_times += std::ssize(order) - std::ssize(kept);
  Select(stretch, kept);
  return absl::OkStatus();
}

absl::Status FillSkippedSteps(Job& job, Stretch& stretch) {
  if (!job.options.time_step) return absl::OkStatus();
  std::vector<double>& times = stretch.times;
  if (times.empty())
    return Invalid("{} has no times for --time-step", job.Place(stretch.origin.line));
  const double step = *job.options.time_step;
  const auto skipped = [&](size_t i) {
    return i == 0 ? 0 : std::max(0.0, std::round((times[i] - times[i - 1]) / step) - 1);
  };
  const double most = job.recordings ? kMostInserted : kMaxSeriesValues;
  double inserted = 0;
  for (size_t i = 0; i < times.size(); ++i) {
    inserted += skipped(i) * stretch.values.channels;
    if (!(inserted <= most)) {
      return Invalid("{}: --time-step would insert more than {} missing values",
                     job.Place(stretch, 0, i), FormatCount(static_cast<uint64_t>(most)));
    }
  }
  if (inserted == 0) return absl::OkStatus();
  std::vector<size_t> points;
  for (size_t i = 0; i < times.size(); ++i) {
    points.insert(points.end(), static_cast<size_t>(skipped(i)), kNoPoint);
    points.push_back(i);
  }
  Select(stretch, points);
  for (size_t i = 0, known = 0; i < points.size(); ++i) {
    if (points[i] != kNoPoint) known = i;
    times[i] = times[known] + static_cast<double>(i - known) * step;
  }
  return absl::OkStatus();
}

void MeasureSteps(Job& job, const Stretch& stretch, Timeline& timeline) {
  for (const double time : stretch.times) {
    if (timeline.last) {
      timeline.least_step = std::min(timeline.least_step, time - *timeline.last);
      timeline.greatest_step = std::max(timeline.greatest_step, time - *timeline.last);
    }
    timeline.last = time;
  }
  if (timeline.uneven || timeline.greatest_step <= timeline.least_step * (1 + kStepTolerance))
    return;
  timeline.uneven = true;
  if (job.summary.uneven++ > 0) return;
  job.summary.first_uneven = fmt::format("{} has steps from {} to {}", Quoted(stretch.id),
                                         FormatStep(timeline.least_step, stretch.clock),
                                         FormatStep(timeline.greatest_step, stretch.clock));
}

size_t PaddingOf(const Values& values) {
  const size_t length = LengthOf(values);
  size_t padding = length;
  for (size_t end = length; padding > 0 && end <= values.data.size(); end += length) {
    size_t missing = 0;
    while (missing < padding && std::isnan(values.data[end - 1 - missing])) ++missing;
    padding = missing;
  }
  return padding;
}

void Truncate(Stretch& stretch, size_t length) {
  if (length == LengthOf(stretch.values)) return;
  std::vector<size_t> points(length);
  std::iota(points.begin(), points.end(), 0);
  Select(stretch, points);
}

absl::Status ResolveGaps(Job& job, Stretch& stretch) {
  Values& values = stretch.values;
  const auto gaps = std::ranges::count_if(values.data, kIsNan);
  if (gaps == 0) return absl::OkStatus();
  const size_t length = LengthOf(values);
  if (!job.options.missing) {
    if (job.recordings) {
      job.summary.gaps += gaps;
      return absl::OkStatus();
    }
    const auto at =
        static_cast<size_t>(std::ranges::find_if(values.data, kIsNan) - values.data.begin());
    return Invalid(
        "{}: a value is missing inside the series; give --missing interpolate or --missing skip",
        job.Place(stretch, static_cast<int>(at / length), at % length));
  }
  for (int channel = 0; channel < values.channels; ++channel) {
    if (std::ranges::all_of(values.channel(channel), kIsNan)) {
      return Invalid("{}: the channel has no values", job.Place(stretch, channel, 0));
    }
  }
  if (job.options.missing == Missing::kInterpolate) {
    for (int channel = 0; channel < values.channels; ++channel) {
      Interpolate(values.channel(channel), stretch.times);
    }
    job.summary.interpolated += gaps;
    return absl::OkStatus();
  }
  std::vector<size_t> complete;
  for (size_t point = 0; point < length; ++point) {
    if (!AnyMissing(values, point)) complete.push_back(point);
  }
  if (complete.empty()) {
    return Invalid("{}: no point has a value in every channel", job.Place(stretch, 0, 0));
  }
  job.summary.skipped += static_cast<int64_t>(length - complete.size());
  Select(stretch, complete);
  return absl::OkStatus();
}

}  // namespace warpkin::cli
