#include "core/subsequence/range.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "core/series/retention.h"
#include "core/series/validate.h"

namespace warpkin::core {
namespace {

std::string NameOf(const Recording& recording) {
  return "recording " + Quoted(recording.metadata().id);
}

// Refuses a range that starts among the expired points, or has an open start and ends among them.
absl::Status RequireUnexpired(const Recording& recording, const SearchRange& range) {
  const bool has_from_time = range.times.from != TimeRange().from;
  if (has_from_time && range.times.from > recording.expired_time()) return absl::OkStatus();
  if (range.from_position) return RequireHeld(recording, *range.from_position);
  if (has_from_time) return RequireHeldFrom(recording, range.times.from);
  WK_RETURN_IF_ERROR(RequireHeld(recording, range.to_position.value_or(recording.first())));
  return RequireHeldFrom(recording, range.times.to);
}

}  // namespace

absl::Status ValidateClock(const Recording& recording, const TimeRange& times) {
  if (!times.dates || recording.clock() != Clock::kNumbers) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("the times of ", NameOf(recording),
                   " are numbers in an unknown unit, so a date cannot select among them; give the "
                   "range as numbers, or import it with a time unit"));
}

absl::Status ValidateRange(const SearchRange& range) {
  if (!(range.times.from <= range.times.to)) {
    return absl::InvalidArgumentError("the time range ends before it starts");
  }
  const int64_t from = range.from_position.value_or(0);
  const int64_t to = range.to_position.value_or(from);
  if (std::min(from, to) < 0) {
    return absl::InvalidArgumentError(
        absl::StrCat("positions count from 0, so a range cannot hold ", std::min(from, to)));
  }
  if (from <= to) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("the range of positions ends at ", to, ", before its start at ", from));
}

absl::StatusOr<PositionRange> PointsWithin(const Recording& recording, const SearchRange& range) {
  PositionRange points{.start = recording.first(), .end = recording.length()};
  if (range.times.bounded()) {
    if (recording.clock() == Clock::kNone) {
      return absl::InvalidArgumentError(NameOf(recording) +
                                        " has no times, so a time range cannot apply");
    }
    WK_RETURN_IF_ERROR(ValidateClock(recording, range.times));
    points.start = recording.FirstAtOrAfter(range.times.from);
    points.end = recording.FirstAtOrAfter(std::nextafter(range.times.to, TimeRange().to));
  }
  WK_RETURN_IF_ERROR(RequireUnexpired(recording, range));
  points.start = std::max(points.start, range.from_position.value_or(0));
  if (range.to_position && *range.to_position < points.end) points.end = *range.to_position + 1;
  points.end = std::max(points.start, points.end);
  return points;
}

}  // namespace warpkin::core
