#include "client/formats/tidy.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "client/base/errors.h"
#include "client/formats/cells/cells.h"
#include "client/formats/cells/times.h"
#include "common/interpolate.h"
#include "common/status_macros.h"

namespace warpkin::formats {
namespace {

// The most values that --time-step may insert into one series, so that a wrong unit fails at once.
constexpr double kMostInserted = 1e8;

constexpr auto kIsNan = [](double value) { return std::isnan(value); };

size_t LengthOf(const Values& values) { return static_cast<size_t>(values.length()); }

bool AnyMissing(const Values& values, size_t point) {
  for (size_t i = point; i < values.data.size(); i += LengthOf(values)) {
    if (std::isnan(values.data[i])) return true;
  }
  return false;
}

// --time-step in the unit of the series's times.
absl::StatusOr<double> StepOf(const FileContext& file, const ParsedSeries& parsed) {
  const TimeStep& step = *file.options.time_step;
  if (step.in_seconds && parsed.time_kind == TimeKind::kNumber) {
    return Invalid(
        "{}: the times are numbers in an unknown unit; give --time-unit s, ms, us or ns if they "
        "count from 1970, or --time-step as a bare number in their unit",
        file.Place(parsed.origin.line));
  }
  if (step.in_seconds || !file.options.time_unit) return step.size;
  return step.size / static_cast<double>(UnitsPerSecond(*file.options.time_unit));
}

}  // namespace

void Select(ParsedSeries& parsed, std::span<const size_t> points) {
  std::vector<double> data;
  data.reserve(points.size() * static_cast<size_t>(parsed.values.channels));
  for (int channel = 0; channel < parsed.values.channels; ++channel) {
    const std::span<const double> values = parsed.values.channel(channel);
    for (const size_t point : points) data.push_back(point == kNoPoint ? kMissing : values[point]);
  }
  parsed.values.data = std::move(data);
  const auto select = [points]<typename T>(std::vector<T>& list) {
    if (list.empty()) return;
    std::vector<T> selected;
    selected.reserve(points.size());
    for (const size_t point : points) {
      selected.push_back(point == kNoPoint ? selected.back() : list[point]);
    }
    list = std::move(selected);
  };
  select(parsed.times);
  select(parsed.origin.lines);
}

absl::Status FillSkippedSteps(FileContext& file, ParsedSeries& parsed) {
  if (!file.options.time_step) return absl::OkStatus();
  std::vector<double>& times = parsed.times;
  if (times.empty())
    return Invalid("{} has no times for --time-step", file.Place(parsed.origin.line));
  WK_ASSIGN_OR_RETURN(const double step, StepOf(file, parsed));
  const auto skipped = [&](size_t i) {
    return i == 0 ? 0 : std::max(0.0, std::round((times[i] - times[i - 1]) / step) - 1);
  };
  const double most = file.recordings ? kMostInserted : kMaxSeriesValues;
  double inserted = 0;
  for (size_t i = 0; i < times.size(); ++i) {
    inserted += skipped(i) * parsed.values.channels;
    if (!(inserted <= most)) {
      return Invalid("{}: --time-step would insert more than {} missing values",
                     file.Place(parsed, 0, i), FormatCount(static_cast<uint64_t>(most)));
    }
  }
  if (inserted == 0) return absl::OkStatus();
  std::vector<size_t> points;
  for (size_t i = 0; i < times.size(); ++i) {
    points.insert(points.end(), static_cast<size_t>(skipped(i)), kNoPoint);
    points.push_back(i);
  }
  Select(parsed, points);
  for (size_t i = 0, known = 0; i < points.size(); ++i) {
    if (points[i] != kNoPoint) known = i;
    times[i] = times[known] + static_cast<double>(i - known) * step;
  }
  return absl::OkStatus();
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

void Truncate(ParsedSeries& parsed, size_t length) {
  if (length == LengthOf(parsed.values)) return;
  std::vector<size_t> points(length);
  std::iota(points.begin(), points.end(), 0);
  Select(parsed, points);
}

absl::Status ResolveGaps(FileContext& file, ParsedSeries& parsed) {
  Values& values = parsed.values;
  const auto gaps = std::ranges::count_if(values.data, kIsNan);
  if (gaps == 0) return absl::OkStatus();
  const size_t length = LengthOf(values);
  if (!file.options.missing) {
    if (file.recordings) {
      file.summary.gaps += gaps;
      return absl::OkStatus();
    }
    const auto at =
        static_cast<size_t>(std::ranges::find_if(values.data, kIsNan) - values.data.begin());
    return Invalid(
        "{}: a value is missing inside the series; give --missing interpolate or --missing skip",
        file.Place(parsed, static_cast<int>(at / length), at % length));
  }
  for (int channel = 0; channel < values.channels; ++channel) {
    if (std::ranges::all_of(values.channel(channel), kIsNan)) {
      return Invalid("{}: the channel has no values", file.Place(parsed, channel, 0));
    }
  }
  if (file.options.missing == Missing::kInterpolate) {
    for (int channel = 0; channel < values.channels; ++channel) {
      Interpolate(values.channel(channel), parsed.times);
    }
    file.summary.interpolated += gaps;
    return absl::OkStatus();
  }
  std::vector<size_t> complete;
  for (size_t point = 0; point < length; ++point) {
    if (!AnyMissing(values, point)) complete.push_back(point);
  }
  if (complete.empty()) {
    return Invalid("{}: no point has a value in every channel", file.Place(parsed, 0, 0));
  }
  file.summary.skipped += static_cast<int64_t>(length - complete.size());
  Select(parsed, complete);
  return absl::OkStatus();
}

}  // namespace warpkin::formats
