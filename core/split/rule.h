#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace warpkin::core {

inline constexpr double kSecondsPerDay = 86'400;

// What to do about the missing values and missing rows in a window.
enum class Missing : uint8_t { kLeaveOut, kInterpolate, kSkip };

// How recordings are cut into windows.
struct SplitRule {
  // `size` is a number of points or a duration, as in "96" and "1d". `zone` is empty for UTC, a
  // name such as "Europe/Berlin", or an offset such as "+01:00".
  static absl::StatusOr<SplitRule> Parse(std::string_view size, const std::string& zone);

  // For a duration: numbers the windows, which follow the zone's clock. Times are in seconds since
  // 1970, within the years -9999 to 9999.
  int64_t WindowAt(double time) const;
  double StartOf(int64_t window) const;

  int64_t points = 0;  // Exactly one of these two is above 0.
  double seconds = 0;
  absl::TimeZone zone;
  Missing missing = Missing::kLeaveOut;
  double step = 0;  // The time between points; 0 leaves it to each recording.
};

}  // namespace warpkin::core
