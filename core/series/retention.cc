#include "core/series/retention.h"

#include <cmath>
#include <string>

#include "absl/strings/str_cat.h"
#include "core/series/placement.h"
#include "core/series/validate.h"

namespace warpkin::core {
namespace {

absl::Status WrongClock(const Recording& recording) {
  const char* cause =
      recording.clock() == Clock::kNone
          ? " has no times, so a retention by time cannot apply; keep a number of points instead"
          : " has times that are numbers in an unknown unit, so a duration cannot apply; give the "
            "time to keep as a plain number in that unit";
  return absl::FailedPreconditionError(
      absl::StrCat("recording ", Quoted(recording.metadata().id), cause));
}

absl::Status Expired(const Recording& recording) {
  std::string text =
      absl::StrCat("the range has expired: recording ", Quoted(recording.metadata().id),
                   " holds no points before position ", recording.first());
  if (recording.clock() != Clock::kNone) {
    absl::StrAppend(&text, ", and so none up to the time ",
                    SpellTime(recording.expired_time(), recording.clock()));
  }
  return absl::OutOfRangeError(text);
}

}  // namespace

absl::Status ValidateRetention(const Retention& retention) {
  if (retention.points >= 0 && retention.time >= 0 && std::isfinite(retention.time)) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(absl::StrCat("the retention is ", retention.points,
                                                 " points and a time of ", retention.time,
                                                 "; both must be finite and at least 0"));
}

double EarliestTimeToKeep(const Retention& retention, const Recording& recording) {
  const double last = recording.last_time();
  const double before_last =
      recording.held() > 1 ? recording.TimeAt(recording.length() - 2) : recording.expired_time();
  const double newest = before_last < last - retention.time ? before_last : last;
  return newest - retention.time;
}

absl::Status Retain(const Retention& retention, Recording& recording) {
  if (retention.time > 0) {
    const Clock clock = recording.clock();
    if (clock == Clock::kNone || (retention.seconds && clock != Clock::kUtc)) {
      return WrongClock(recording);
    }
    if (recording.held() > 1) {
      recording.Trim(recording.FirstAtOrAfter(EarliestTimeToKeep(retention, recording)));
    }
  }
  if (retention.points > 0) recording.Trim(recording.length() - retention.points);
  return absl::OkStatus();
}

absl::Status RequireHeld(const Recording& recording, int64_t position) {
  return position >= recording.first() ? absl::OkStatus() : Expired(recording);
}

absl::Status RequireHeldFrom(const Recording& recording, double time) {
  const bool held = recording.first() == 0 || time > recording.expired_time();
  return held ? absl::OkStatus() : Expired(recording);
}

}  // namespace warpkin::core
