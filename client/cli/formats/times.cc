#include "client/cli/formats/times.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <span>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/time/time.h"
#include "client/cli/errors.h"
#include "client/cli/formats/cells.h"

namespace warpkin::cli {
namespace {

constexpr int kDay = 86'400;
constexpr std::array<const char*, 12> kMonths = {"january",   "february", "march",    "april",
                                                 "may",       "june",     "july",     "august",
                                                 "september", "october",  "november", "december"};
constexpr std::array<const char*, 7> kWeekdays = {"monday", "tuesday",  "wednesday", "thursday",
                                                  "friday", "saturday", "sunday"};

// A number or a month's name in a date.
struct Field {
  int value = 0;
  int digits = 0;  // 0 for a name.
};

// Finds the fields of any usual spelling in one pass. Parsers that take a pattern would need a try
// for each spelling, and a large file spends most of its time here.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool done() const { return rest_.empty(); }

  // Up to three fields; it stops before a time of day.
  std::span<const Field> Date() {
    if (!done() && !IsDigit(rest_[0]) && TakeName(kWeekdays) != 0) SkipSeparators();
    size_t count = 0;
    while (count < fields_.size()) {
      const std::string_view before = rest_;
      if (count > 0) SkipSeparators();
      Field field = TakeNumber();
      if (field.digits == 0) field.value = TakeName(kMonths);
      if ((field.digits == 0 && field.value == 0) || rest_.starts_with(':')) {
        rest_ = before;
        break;
      }
      fields_[count++] = field;
    }
    return std::span(fields_).first(count);
  }

  // The seconds since midnight.
  std::optional<double> TimeOfDay() {
    if (!Take("T")) SkipSeparators();
    const Field hour = TakeNumber();
    if (hour.digits == 0 || !Take(":")) return std::nullopt;
    const Field minute = TakeNumber();
    const bool has_seconds = Take(":");
    const Field second = has_seconds ? TakeNumber() : Field{0, 2};
    if (minute.digits != 2 || second.digits != 2 || minute.value > 59 || second.value > 60) {
      return std::nullopt;
    }
    const double fraction = has_seconds && (Take(".") || Take(",")) ? TakeFraction() : 0;
    SkipSpaces();
    int hours = hour.value;
    if (const bool afternoon = Take("PM"); afternoon || Take("AM")) {
      if (hours < 1 || hours > 12) return std::nullopt;
      hours = hours % 12 + (afternoon ? 12 : 0);
    }
    return hours * 3600 + minute.value * 60 + second.value + fraction;
  }

  // The seconds ahead of UTC.
  std::optional<int> Zone() {
    SkipSpaces();
    if (done() || Take("Z")) return 0;
    if ((Take("UTC") || Take("GMT")) && done()) return 0;
    const bool behind = Take("-");
    if (!behind && !Take("+")) return std::nullopt;
    const Field first = TakeNumber();
    const int hours = first.digits == 4 ? first.value / 100 : first.value;
    int minutes = first.digits == 4 ? first.value % 100 : 0;
    if (first.digits < 4 && Take(":")) minutes = TakeNumber().value;
    if (first.digits == 0 || hours > 23 || minutes > 59) return std::nullopt;
    return (behind ? -60 : 60) * (hours * 60 + minutes);
  }

  // Whether the date is like 24-01-31, where the year may stand at either end.
  bool dashed() const { return dashed_; }

 private:
  bool Take(absl::string_view word) {
    if (rest_.size() < word.size() || absl::ascii_toupper(rest_[0]) != word[0]) return false;
    if (word.size() > 1 && !absl::StartsWithIgnoreCase({rest_.data(), rest_.size()}, word)) {
      return false;
    }
    rest_.remove_prefix(word.size());
    return true;
  }

  void SkipSpaces() {
    while (Take(" ") || Take("\u00a0") || Take("\u202f")) {
    }
  }

  void SkipSeparators() {
    if (Take("-")) {
      dashed_ = true;
    } else if (!Take("/")) {
      static_cast<void>(Take(".") || Take(","));
      SkipSpaces();
    }
  }

  Field TakeNumber() {
    Field field;
    for (; field.digits < 4 && !done() && IsDigit(rest_[0]); rest_.remove_prefix(1)) {
      field = {field.value * 10 + (rest_[0] - '0'), field.digits + 1};
    }
    return field;
  }

  double TakeFraction() {
    double digits = 0;
    double scale = 1;
    for (; !done() && IsDigit(rest_[0]) && scale < 1e15; rest_.remove_prefix(1)) {
      digits = digits * 10 + (rest_[0] - '0');
      scale *= 10;
    }
    return digits / scale;
  }

  // The number from 1 of the name that the next word starts, or 0.
  int TakeName(std::span<const char* const> names) {
    const auto is_letter = [](char c) { return absl::ascii_isalpha(c); };
    const auto size =
        static_cast<size_t>(std::ranges::find_if_not(rest_, is_letter) - rest_.begin());
    for (size_t i = 0; size >= 3 && i < names.size(); ++i) {
      if (!absl::StartsWithIgnoreCase(names[i], {rest_.data(), size})) continue;
      rest_.remove_prefix(size);
      return static_cast<int>(i) + 1;
    }
    return 0;
  }

  std::string_view rest_;
  std::array<Field, 3> fields_;
  bool dashed_ = false;
};

bool NeedsOrder(std::span<const Field> fields) {
  return fields.size() == 3 && fields[0].digits != 0 && fields[0].digits < 4 &&
         fields[1].digits != 0;
}

// The days since 1970.
std::optional<int> DaysOf(std::span<const Field> fields, std::optional<DateOrder> order,
                          bool dashed) {
  if (fields.size() < 2) return std::nullopt;
  if (!order && NeedsOrder(fields) && fields[0].value != fields[1].value) return std::nullopt;
  Field year = fields.back();
  Field month = fields[0];
  Field day = fields.size() == 3 ? fields[1] : Field{1, 1};
  if (fields[0].digits == 4) {
    year = fields[0];
    month = fields[1];
    if (fields.size() == 3) day = fields[2];
  } else if (fields.size() == 3 && month.digits != 0 &&
             (day.digits == 0 || order == DateOrder::kDayFirst)) {
    std::swap(day, month);
  }
  if (year.digits == 2 && fields.size() == 3 && (month.digits == 0 || !dashed)) {
    year = {year.value + (year.value < 69 ? 2000 : 1900), 4};  // As POSIX reads %y.
  }
  if (year.digits != 4 || month.digits > 2 || day.digits == 0 || day.digits > 2)
    return std::nullopt;
  const std::chrono::year_month_day date = std::chrono::year(year.value) / month.value / day.value;
  if (!date.ok()) return std::nullopt;
  return static_cast<int>(std::chrono::sys_days(date).time_since_epoch().count());
}

}  // namespace

bool NeedsDateOrder(std::string_view text) { return NeedsOrder(Scanner(text).Date()); }

std::optional<Time> ParseDate(std::string_view text, std::optional<DateOrder> order) {
  Scanner scanner(text);
  const std::span<const Field> fields = scanner.Date();
  if (fields.empty()) {
    const std::optional<double> seconds = scanner.TimeOfDay();
    if (!seconds || !scanner.done()) return std::nullopt;
    return Time{*seconds, Clock::kNumbers};
  }
  const std::optional<int> days = DaysOf(fields, order, scanner.dashed());
  // 2024.5 is a number, not a month.
  const bool number = fields.size() == 2 && fields[0].digits != 0 && fields[1].digits != 0 &&
                      text.find_first_of("-/") == std::string_view::npos;
  if (!days || number) return std::nullopt;
  const double midnight = static_cast<double>(*days) * kDay;
  if (scanner.done()) return Time{midnight, Clock::kUtc};
  const std::optional<double> seconds = scanner.TimeOfDay();
  const std::optional<int> zone = scanner.Zone();
  if (!seconds || *seconds > kDay || !zone || !scanner.done()) return std::nullopt;
  return Time{midnight - *zone + *seconds, Clock::kUtc};
}

std::optional<Time> ParseTime(std::string_view text, std::optional<DateOrder> order,
                              DecimalMark mark) {
  if (const std::optional<double> number = ParseNumber(text, mark)) {
    if (std::abs(*number) > kMaxMagnitude) return std::nullopt;
    return Time{*number, Clock::kNumbers};
  }
  return ParseDate(text, order);
}

std::string TimeComplaint(std::string_view text, std::optional<DateOrder> order) {
  if (!ParseDate(text, DateOrder::kDayFirst) && !ParseDate(text, DateOrder::kMonthFirst)) {
    return "expected a time such as 2024-01-31 09:30:00 or a number, found " + Quoted(text);
  }
  if (!order) {
    return "the day or the month may come first in " + Quoted(text) +
           "; give --date-order dmy or --date-order mdy";
  }
  return fmt::format("expected a date with the {} first, found {}; see --date-order",
                     order == DateOrder::kDayFirst ? "day" : "month", Quoted(text));
}

std::string FormatTime(double time, Clock clock) {
  constexpr double kEndOfYear9999 = 253'402'300'800;
  if (clock != Clock::kUtc || !(std::abs(time) < kEndOfYear9999)) return PlainNumber(time);
  const absl::Time instant = absl::FromUnixMicros(std::llround(time * 1e6));
  return absl::FormatTime("%E4Y-%m-%dT%H:%M:%E*SZ", instant, absl::UTCTimeZone());
}

std::string FormatStep(double step, Clock clock) {
  if (clock != Clock::kUtc) return FormatReal(step);
  if (step >= kDay) return FormatReal(step / kDay) + (step == kDay ? " day" : " days");
  if (step >= 3600) return FormatReal(step / 3600) + " h";
  return step >= 60 ? FormatReal(step / 60) + " min" : FormatReal(step) + " s";
}

}  // namespace warpkin::cli
