#include "core/split/splitter.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/interpolate.h"
#include "common/status_macros.h"
#include "core/series/validate.h"

namespace warpkin::core {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr auto kIsNan = [](double value) { return std::isnan(value); };

}  // namespace

void Windows::Add(const std::string& id) {
  ++count;
  if (ids.size() < kMostNamed) ids.push_back(id);
}

Splitter::Splitter(const SplitRule& rule, SplitSource source, SplitReport& report)
    : rule_(rule),
      source_(std::move(source)),
      cadence_(Cadence::Of(source_.sample_times, rule)),
      report_(report) {}

absl::Status Splitter::Validate() const {
  constexpr double kEndOfYear9999 = 253'402'300'800;
  constexpr double kMostSteps = 1e15;
  const std::string subject = "recording " + Quoted(source_.metadata.id);
  if (by_duration() && source_.clock != Clock::kUtc) {
    return absl::FailedPreconditionError(absl::StrCat(
        subject, source_.clock == Clock::kNone ? " has no times" : " has times in an unknown unit",
        ", so it cannot be split by a duration; give a number of points, or import it with dates "
        "or a time unit"));
  }
  if (const std::vector<double>& times = source_.sample_times; !times.empty()) {
    if (source_.clock == Clock::kUtc && std::max(-times.front(), times.back()) >= kEndOfYear9999) {
      return absl::InvalidArgumentError(subject + " has a date beyond the year 9999");
    }
    if (!((times.back() - times.front()) / cadence_.step < kMostSteps)) {
      return absl::InvalidArgumentError(
          absl::StrCat(subject, " spans more than ", kMostSteps, " steps of ", cadence_.step));
    }
  }
  const double points =
      by_duration() ? rule_.seconds / cadence_.step : static_cast<double>(rule_.points);
  const double most = std::min<int>(kMaxLength, static_cast<int>(kMaxValues) / source_.channels);
  if (points >= 2 && points <= most) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "a window of ", subject, " would hold ", points, " points",
      by_duration() ? absl::StrCat(", which lie ", cadence_.step, " seconds apart") : "",
      "; it needs 2 to ", most));
}

int64_t Splitter::length() const {
  return by_duration() ? std::llround(rule_.seconds / cadence_.step) : rule_.points;
}

absl::Status Splitter::Add(ValuesView values, std::span<const double> times,
                           std::vector<SeriesPtr>& series, Job& job) {
  constexpr int kValuesBetweenPolls = 256;
  const int points_between_polls = 1 + kValuesBetweenPolls / values.channels;
  const auto count = static_cast<size_t>(values.length());
  std::vector<double> row(values.channels);
  for (size_t i = 0; i < count; ++i) {
    if (i % points_between_polls == 0) WK_RETURN_IF_ERROR(job.Poll());
    const double time = times.empty() ? 0 : times[i];
    const Point point{.position = PositionOfNextRow(time), .time = time};
    for (size_t channel = 0; channel < row.size(); ++channel) {
      row[channel] = values.data[channel * count + i];
    }
    if (std::ranges::all_of(row, kIsNan)) continue;
    WK_RETURN_IF_ERROR(MoveTo(point, series));
    window_.gapped |= std::ranges::any_of(row, kIsNan);
    window_.values.insert(window_.values.end(), row.begin(), row.end());
    last_point_ = point;
  }
  return absl::OkStatus();
}

absl::Status Splitter::Finish(std::vector<SeriesPtr>& series) {
  if (!last_point_) return absl::OkStatus();
  window_.incomplete |= RoomAfter(*last_point_) > 0;
  return Close(series);
}

// A row that crowds the one before it shares its position, and missing rows take theirs.
int64_t Splitter::PositionOfNextRow(double time) {
  if (!last_step_)
    return last_step_.emplace(Point{.position = source_.first, .time = time}).position;
  const bool rows_as_they_come = rule_.missing == Missing::kSkip && !by_duration();
  if (source_.clock == Clock::kNone || rows_as_they_come) return ++last_step_->position;

  const double steps = std::max(0.0, std::ceil((time - last_step_->time) / cadence_.step - 0.5));
  // Counting on from each row's own time follows a clock that drifts. Among crowded rows it would
  // count too many steps.
  const bool on_grid = crowding_ || steps == 0;
  last_step_->time = on_grid ? last_step_->time + steps * cadence_.step : time;
  last_step_->position += static_cast<int64_t>(steps);
  crowding_ = steps == 0;
  return last_step_->position;
}

int64_t Splitter::WindowOf(const Point& point) const {
  if (!by_duration()) return point.position / rule_.points;
  const double time = point.time + cadence_.slack;
  return last_point_ && time < window_.end_time ? window_.index : rule_.WindowAt(time);
}

WindowPlace Splitter::PlaceOf(int64_t window, const Point& near) const {
  if (by_duration()) return {.time = rule_.StartOf(window), .duration = rule_.seconds};
  const int64_t start = window * rule_.points;
  return {.position = start,
          .time = near.time + static_cast<double>(start - near.position) * cadence_.step,
          .duration = static_cast<double>(rule_.points) * cadence_.step};
}

// How many more points the window could hold before `point`, and after it.
int64_t Splitter::RoomBefore(const Point& point) const {
  if (!by_duration()) return point.position - window_.place.position;
  return static_cast<int64_t>((point.time + cadence_.slack - window_.place.time) / cadence_.step);
}

int64_t Splitter::RoomAfter(const Point& point) const {
  if (!by_duration()) return window_.place.position + rule_.points - 1 - point.position;
  return static_cast<int64_t>((window_.end_time - point.time - cadence_.slack) / cadence_.step);
}

Metadata Splitter::NameOf(const WindowPlace& place) const {
  return NameWindow(source_.metadata, source_.clock, rule_.zone, place);
}

// Makes `window_` that of `point`, with all that comes before the point.
absl::Status Splitter::MoveTo(const Point& point, std::vector<SeriesPtr>& series) {
  const int64_t index = WindowOf(point);
  const int64_t missing = last_point_ ? point.position - last_point_->position - 1 : 0;
  if (last_point_ && index == window_.index) {
    window_.crowded |= missing < 0;
    AddMissing(missing);
    return absl::OkStatus();
  }
  if (last_point_) {
    AddMissing(std::min(missing, RoomAfter(*last_point_)));
    WK_RETURN_IF_ERROR(Close(series));
    LeaveOutEmptyWindows(index);
  }
  window_ = {.index = index,
             .place = PlaceOf(index, point),
             .end_time = by_duration() ? rule_.StartOf(index + 1) : 0};
  window_.incomplete = !last_point_ && RoomBefore(point) > 0;
  AddMissing(std::min(missing, RoomBefore(point)));
  return absl::OkStatus();
}

void Splitter::AddMissing(int64_t points) {
  if (points <= 0) return;
  window_.gapped = true;
  if (rule_.missing != Missing::kInterpolate) return;
  window_.values.resize(window_.values.size() + points * source_.channels, kNan);
}

// Those from the one after `window_` up to `end`.
void Splitter::LeaveOutEmptyWindows(int64_t end) {
  Windows& gapped = report_.gapped;
  int64_t index = window_.index + 1;
  for (; index < end && gapped.ids.size() < Windows::kMostNamed; ++index) {
    gapped.Add(NameOf(PlaceOf(index, *last_point_)).id);
  }
  gapped.count += end - index;
}

absl::Status Splitter::Close(std::vector<SeriesPtr>& series) {
  Metadata metadata = NameOf(window_.place);
  if (window_.incomplete) {
    report_.incomplete.Add(metadata.id);
    return absl::OkStatus();
  }
  if (window_.crowded && rule_.missing != Missing::kSkip) {
    report_.crowded.Add(metadata.id);
    return absl::OkStatus();
  }
  std::optional<Values> values = Mended();
  if (!values) {
    report_.gapped.Add(metadata.id);
    return absl::OkStatus();
  }
  if (window_.gapped) report_.mended.Add(metadata.id);
  if (values->length() != length()) report_.irregular.Add(metadata.id);
  series.push_back(std::make_shared<const Series>(Series{std::move(metadata), *std::move(values)}));
  return ValidateSeries(*series.back());
}

// The window's values without a gap, unless the rule or the values do not allow that.
std::optional<Values> Splitter::Mended() const {
  if (window_.gapped && rule_.missing == Missing::kLeaveOut) return std::nullopt;
  const auto channels = static_cast<size_t>(source_.channels);
  std::vector<size_t> kept;
  for (size_t at = 0; at < window_.values.size(); at += channels) {
    const auto row = std::span(window_.values).subspan(at, channels);
    if (rule_.missing != Missing::kSkip || std::ranges::none_of(row, kIsNan)) kept.push_back(at);
  }
  Values values{.data = std::vector<double>(kept.size() * channels), .channels = source_.channels};
  for (size_t channel = 0; channel < channels; ++channel) {
    const auto points = std::span(values.data).subspan(channel * kept.size(), kept.size());
    for (size_t i = 0; i < kept.size(); ++i) points[i] = window_.values[kept[i] + channel];
    if (std::ranges::all_of(points, kIsNan)) return std::nullopt;
    if (window_.gapped) Interpolate(points);
  }
  return values;
}

}  // namespace warpkin::core
