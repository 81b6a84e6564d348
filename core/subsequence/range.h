#pragma once

#include <cstdint>
#include <limits>
#include <optional>

#include "absl/status/statusor.h"
#include "core/series/recording.h"

namespace warpkin::core {

// Both ends are inclusive.
struct TimeRange {
  double from = -std::numeric_limits<double>::infinity();
  double to = std::numeric_limits<double>::infinity();
  bool dates = false;  // Whether the ends were given as dates.

  bool bounded() const { return from != TimeRange().from || to != TimeRange().to; }
};

// The points of a recording that lie within both the times and the positions. All ends are
// inclusive, and an end that is left open stops at the points that the recording holds.
struct SearchRange {
  TimeRange times;
  std::optional<int64_t> from_position;
  std::optional<int64_t> to_position;
};

// FAILED_PRECONDITION if the range is in dates and the recording's times are plain numbers.
absl::Status ValidateClock(const Recording& recording, const TimeRange& times);

// INVALID_ARGUMENT for a negative position, or for a range that ends before it starts.
absl::Status ValidateRange(const SearchRange& range);

// The positions that a valid range comes to; there may be none. OUT_OF_RANGE if points that it asks
// for have expired, and an error too if it has times that the recording's clock cannot tell.
absl::StatusOr<PositionRange> PointsWithin(const Recording& recording, const SearchRange& range);

}  // namespace warpkin::core
