#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/scheduler.h"
#include "core/series/recording.h"

// Adding points to a recording that may hold some of them already. The points must have the
// recording's channels, and a time each if it has a clock.
//
// A point that has expired is passed over. Of a point that is held, a value fills a gap, a gap
// leaves the held value as it is, and another value is ALREADY_EXISTS. The ranges in which gaps
// were filled are added to `filled`; if that is null, gaps must agree like other values. After an
// error the recording may have taken some points.
namespace warpkin::core {

// Places the points from the position `start` on.
absl::Status PlaceAt(Recording& recording, int64_t start, ValuesView values,
                     std::span<const double> times, std::vector<PositionRange>* filled);

// Points without times go after the recording's last. Of points with times, those that it has not
// had must be later than its last.
absl::Status PlaceAtEnd(Recording& recording, ValuesView values, std::span<const double> times,
                        std::vector<PositionRange>* filled);

// Whether two recordings have the same metadata, clock, positions, points and times.
absl::StatusOr<bool> SameContent(const Recording& a, const Recording& b, Job& job);

// For a message: a date under Clock::kUtc, and otherwise a number.
std::string SpellTime(double time, Clock clock);

}  // namespace warpkin::core
