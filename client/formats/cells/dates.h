#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "client/formats/options.h"
#include "warpkin/series.h"

// The spellings of dates, periods and times of day.
namespace warpkin::formats {

inline constexpr int kSecondsPerDay = 86'400;

// What a written time says. The last three count seconds since 1970.
enum class TimeKind : uint8_t {
  kNone,
  kNumber,     // In the user's own unit.
  kTimeOfDay,  // Seconds since midnight.
  kDay,        // A date, or the first day of a week, month or quarter.
  kInstant,    // A date and a time with a zone.
  kLocal,      // A date and a time without one.
};

inline Clock ClockOf(TimeKind kind) {
  if (kind == TimeKind::kNone) return Clock::kNone;
  return kind < TimeKind::kDay ? Clock::kNumbers : Clock::kUtc;
}

struct Time {
  double value = 0;
  TimeKind kind = TimeKind::kNone;
  bool has_offset = false;  // Whether it names a zone other than UTC.
};

// What a date such as 01/02/24 leaves open.
struct DateReading {
  std::optional<DateOrder> order;
  int first_year = 1950;  // Of the hundred years that a year of two digits may stand for.
};

// Reads a date with an optional time of day and zone, a week, month or quarter, or a time of day
// alone. A date without a zone is read as if in UTC. One such as 01/02/2024 needs an order.
std::optional<Time> ParseDate(std::string_view text, const DateReading& reading = {});

// Reads it in the first order that fits.
std::optional<Time> ParseDateInAnyOrder(std::string_view text);

// The text without its time of day and zone.
std::string_view DatePart(std::string_view text);

// From 1, for a name such as "Jan" or "January"; 0 for other text.
int MonthNumber(std::string_view text);
bool IsWeekday(std::string_view text);

}  // namespace warpkin::formats
