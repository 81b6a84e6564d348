#pragma once

#include <cstdint>
#include <span>

#include "absl/status/statusor.h"
#include "core/base/scheduler.h"
#include "core/series/recording.h"

// Adding points to a recording that may hold some of them already. The points must have the
// recording's channels, and a time each if it has a clock. One that is held with other values is
// ALREADY_EXISTS.
namespace warpkin::core {

// `recording` with those points from the position `start` on that it does not hold yet.
absl::StatusOr<Recording> PlaceAt(const Recording& recording, int64_t start, ValuesView values,
                                  std::span<const double> times);

// Points without times go after the recording's last. Of points with times, those that it does not
// hold must be later than its last.
absl::StatusOr<Recording> PlaceAtEnd(const Recording& recording, ValuesView values,
                                     std::span<const double> times);

// Whether two recordings have the same metadata, clock, points and times.
absl::StatusOr<bool> SameContent(const Recording& a, const Recording& b, Job& job);

}  // namespace warpkin::core
