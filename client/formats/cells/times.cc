#include "client/formats/cells/times.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/time/time.h"
#include "client/base/errors.h"
#include "client/formats/cells/cells.h"

namespace warpkin::formats {
namespace {

constexpr double kEndOfYear9999 = 253'402'300'800;

}  // namespace

std::optional<double> TimeReader::Read(std::string_view text) {
  if (ClockOf(kind_) == Clock::kUtc && !options_.time_unit) {
    const std::optional<Time> date = ParseDate(text, dates_);
    const bool as_it_is = !options_.time_zone && !options_.by_calendar;
    if (date && date->kind == kind_ && as_it_is) return date->value;
    if (date) return AcceptDate(*date);
  }
  if (const std::optional<int64_t> whole = ParseWhole(text)) return ReadWhole(*whole);
  if (const std::optional<double> number = ParseNumber(text, mark_)) return ReadNumber(*number);
  const std::optional<Time> date = ParseDate(text, dates_);
  return date ? AcceptDate(*date) : ComplainOf(text);
}

std::optional<double> TimeReader::ReadNumber(double number) {
  if (std::abs(number) > kMaxMagnitude) return ComplainOf(PlainNumber(number));
  if (!options_.time_unit) return Accept({number, TimeKind::kNumber});
  return AcceptEpoch(number / static_cast<double>(UnitsPerSecond(*options_.time_unit)));
}

std::optional<double> TimeReader::ReadWhole(int64_t number) {
  if (options_.time_unit) {
    const int64_t per_second = UnitsPerSecond(*options_.time_unit);
    const int64_t seconds = number / per_second;
    const auto rest = static_cast<double>(number % per_second);
    return AcceptEpoch(static_cast<double>(seconds) + rest / static_cast<double>(per_second));
  }
  const auto time = static_cast<double>(number);
  if (kept_ && (time >= 0x1p63 || static_cast<int64_t>(time) != number)) {
    return Complain(fmt::format(
        "the time {} has more digits than a recording keeps; if it counts nanoseconds since 1970, "
        "give --time-unit ns",
        number));
  }
  return Accept({time, TimeKind::kNumber});
}

std::optional<double> TimeReader::Accept(Time time) {
  if (time.kind == kind_) return time.value;
  const bool dates = ClockOf(kind_) == Clock::kUtc && ClockOf(time.kind) == Clock::kUtc;
  if (kind_ != TimeKind::kNone && !dates) {
    return Complain("expected a time like those before it, found " +
                    FormatTime(time.value, ClockOf(time.kind)));
  }
  kind_ = std::max(kind_, time.kind);
  return time.value;
}

std::optional<double> TimeReader::AcceptDate(Time time) {
  if (time.has_offset && options_.by_calendar && !options_.time_zone) {
    return Complain(
        "the time has an offset from UTC, which does not say when the next day begins; give "
        "--time-zone with the zone whose days are meant, such as Europe/Berlin or UTC");
  }
  const bool zoneless = time.kind == TimeKind::kDay || time.kind == TimeKind::kLocal;
  if (!zoneless || !options_.time_zone) return Accept(time);
  const double whole = std::floor(time.value);
  const absl::CivilSecond local = absl::CivilSecond(1970, 1, 1) + static_cast<int64_t>(whole);
  const absl::TimeZone::TimeInfo found = options_.time_zone->At(local);
  if (found.kind == absl::TimeZone::TimeInfo::SKIPPED && time.kind == TimeKind::kLocal) {
    return Complain(
        fmt::format("the clocks of {} skipped {}, so the file is in another zone; see --time-zone",
                    options_.time_zone->name(), absl::FormatCivilTime(local)));
  }
  const auto instant = static_cast<double>(absl::ToUnixSeconds(found.pre));
  return Accept({instant + (time.value - whole), time.kind});
}

std::optional<double> TimeReader::AcceptEpoch(double seconds) {
  if (std::abs(seconds) < kEndOfYear9999) return Accept({seconds, TimeKind::kInstant});
  return Complain("the time lies beyond the year 9999; give a smaller --time-unit");
}

std::nullopt_t TimeReader::Complain(std::string complaint) {
  complaint_ = std::move(complaint);
  return std::nullopt;
}

std::nullopt_t TimeReader::ComplainOf(std::string_view text) {
  if (!ParseDateInAnyOrder(text)) {
    return Complain("expected a time such as 2024-01-31 09:30:00 or a number, found " +
                    Quoted(text));
  }
  if (!dates_.order) {
    return Complain(Quoted(text) + " is spelt unlike the dates before it; give --date-order");
  }
  return Complain(fmt::format("expected a date with the {}, found {}; see --date-order",
                              Describe(*dates_.order), Quoted(text)));
}

int64_t UnitsPerSecond(TimeUnit unit) {
  switch (unit) {
    case TimeUnit::kSeconds:
      return 1;
    case TimeUnit::kMilliseconds:
      return 1'000;
    case TimeUnit::kMicroseconds:
      return 1'000'000;
    case TimeUnit::kNanoseconds:
      break;
  }
  return 1'000'000'000;
}

std::optional<Time> ParseAnyTime(std::string_view text) {
  const std::optional<double> number = ParseNumberWithAnyMark(text);
  return number ? Time{*number, TimeKind::kNumber} : ParseDateInAnyOrder(text);
}

std::string_view Describe(DateOrder order) {
  if (order == DateOrder::kYearFirst) return "year first";
  return order == DateOrder::kDayFirst ? "day first" : "month first";
}

std::string FormatTime(double time, Clock clock) {
  if (clock != Clock::kUtc || !(std::abs(time) < kEndOfYear9999)) return PlainNumber(time);
  const absl::Time instant = absl::FromUnixMicros(std::llround(time * 1e6));
  return absl::FormatTime("%E4Y-%m-%dT%H:%M:%E*SZ", instant, absl::UTCTimeZone());
}

std::string FormatStep(double step, Clock clock) {
  if (clock != Clock::kUtc) return FormatReal(step);
  if (step == kSecondsPerDay) return "1 day";
  if (step > kSecondsPerDay) return FormatReal(step / kSecondsPerDay) + " days";
  if (step >= 3600) return FormatReal(step / 3600) + " h";
  return step >= 60 ? FormatReal(step / 60) + " min" : FormatReal(step) + " s";
}

}  // namespace warpkin::formats
