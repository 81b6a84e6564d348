#pragma once

#include <cstdint>

#include "absl/status/status.h"
#include "core/series/recording.h"

namespace warpkin::core {

// How much of each recording a collection keeps. 0 means no limit; with both, the stricter holds.
struct Retention {
  int64_t points = 0;
  double time = 0;       // In the unit of the recordings' times.
  bool seconds = false;  // Whether `time` is a duration, which suits only Clock::kUtc.

  bool operator==(const Retention&) const = default;
};

// INVALID_ARGUMENT for a limit that is negative or not finite.
absl::Status ValidateRetention(const Retention& retention);

// Trims `recording` to its last `points`, and to those at most `time` before its own last point.
// A last point that lies more than `time` after the one before it may have a wrong time, so it
// counts only once another follows. The result is the same however the points were appended.
// FAILED_PRECONDITION if the recording's clock cannot measure `time`.
absl::Status Retain(const Retention& retention, Recording& recording);

// The time before which Retain lets points expire, given a retention by time and a held point.
double EarliestTimeToKeep(const Retention& retention, const Recording& recording);

// OUT_OF_RANGE, saying what is still held, if the point at `position` has expired.
absl::Status RequireHeld(const Recording& recording, int64_t position);
// The same if a point at `time` or later has expired.
absl::Status RequireHeldFrom(const Recording& recording, double time);

}  // namespace warpkin::core
