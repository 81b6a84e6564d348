#include "client/formats/cells/dates.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <span>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "client/formats/cells/cells.h"

namespace warpkin::formats {
namespace {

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

std::optional<int> YearOf(Field year, int first_year) {
  if (year.digits == 4) return year.value;
  if (year.digits != 2) return std::nullopt;
  return first_year + (year.value + 100 - first_year % 100) % 100;
}

// The days since 1970.
std::optional<int> DaysOf(int year, int month, int day) {
  if (month < 1 || month > 12 || day > 31) return std::nullopt;
  const std::chrono::year_month_day date = std::chrono::year(year) / month / day;
  if (!date.ok()) return std::nullopt;
  return static_cast<int>(std::chrono::sys_days(date).time_since_epoch().count());
}

// Weeks start on Monday, and the first holds January 4.
std::optional<int> DaysOfIsoWeek(int year, int week, int weekday) {
  const auto first_monday = [](int of_year) {
    const std::chrono::sys_days fourth = std::chrono::year(of_year) / 1 / 4;
    const std::chrono::days since_monday = std::chrono::weekday(fourth) - std::chrono::Monday;
    return static_cast<int>((fourth - since_monday).time_since_epoch().count());
  };
  const int days = first_monday(year) + 7 * (week - 1) + weekday - 1;
  if (week < 1 || weekday < 1 || weekday > 7 || days >= first_monday(year + 1)) return std::nullopt;
  return days;
}

// Finds the fields of any usual spelling in one pass. Parsers that take a pattern would need a try
// for each spelling, and a large file spends most of its time here.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool done() const { return rest_.empty(); }
  size_t left() const { return rest_.size(); }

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
      fields_[count] = field;
      ++count;
    }
    return std::span(fields_).first(count);
  }

  // The days since 1970 of the first day of 2024Q1, Q1 2024, 1Q24, 2024M01 or 2024-W05.
  std::optional<int> Period(int first_year) {
    Field number = TakeNumber();
    if (number.digits == 4) return PeriodOf(number.value);
    if (!Take("Q")) return std::nullopt;
    if (number.digits == 0) number = TakeNumber();
    SkipSeparators();
    Take("'");
    const std::optional<int> year = YearOf(TakeNumber(), first_year);
    if (!year || number.digits != 1) return std::nullopt;
    return DaysOf(*year, 3 * number.value - 2, 1);
  }

  // The seconds since midnight. After a date, 09.30.00 and 09-30-00 are times too.
  std::optional<double> TimeOfDay(bool after_date) {
    if (!Take("T")) SkipSeparators();
    const Field hour = TakeNumber();
    if (hour.digits == 0 || done()) return std::nullopt;
    const char mark = rest_[0];
    const bool other_mark = after_date && (mark == '.' || mark == '-');
    if (mark != ':' && !other_mark) return std::nullopt;
    rest_.remove_prefix(1);
    const Field minute = TakeNumber();
    const bool has_seconds = Take({&mark, 1});
    const Field second = has_seconds ? TakeNumber() : Field{0, 2};
    if (minute.digits != 2 || second.digits != 2 || minute.value > 59 || second.value > 60 ||
        (other_mark && !has_seconds)) {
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
    if (Take("Z")) return 0;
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

 private:
  std::optional<int> PeriodOf(int year) {
    if (!Take(":")) SkipSeparators();
    if (Take("Q")) return DaysOf(year, 3 * TakeNumber().value - 2, 1);
    if (Take("M")) return DaysOf(year, TakeNumber().value, 1);
    if (!Take("W")) return std::nullopt;
    const int week = TakeNumber().value;
    const int weekday = Take("-") ? TakeNumber().value : 1;
    return DaysOfIsoWeek(year, week, weekday);
  }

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
    if (Take("-") || Take("/")) return;
    if (!Take(".")) Take(",");
    SkipSpaces();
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

  std::string_view rest_;
  std::array<Field, 3> fields_;
};

// 2024-01, 01/2024, Jan 2024, Jan-24 or 24-Jan.
std::optional<int> DaysOfMonth(Field year, Field month, int first_year) {
  if (year.digits == 0 || month.digits == 4) std::swap(year, month);
  const std::optional<int> full_year = YearOf(year, first_year);
  const bool named = month.digits == 0;
  if (!full_year || month.digits > 2 || (year.digits == 2 && !named)) return std::nullopt;
  return DaysOf(*full_year, month.value, 1);
}

std::optional<int> DaysOfDate(std::span<const Field> fields, const DateReading& reading) {
  if (fields.size() < 2) return std::nullopt;
  if (fields.size() == 2) return DaysOfMonth(fields[0], fields[1], reading.first_year);
  std::optional<DateOrder> order = reading.order;
  if (fields[0].digits == 4) {
    order = DateOrder::kYearFirst;
  } else if (fields[0].digits == 0) {
    order = DateOrder::kMonthFirst;
  } else if (fields[1].digits == 0) {
    order = DateOrder::kDayFirst;
  }
  if (!order) return std::nullopt;
  const bool year_first = order == DateOrder::kYearFirst;
  const bool month_first = order == DateOrder::kMonthFirst;
  const std::optional<int> year = YearOf(fields[year_first ? 0 : 2], reading.first_year);
  const Field month = fields[month_first ? 0 : 1];
  const Field day = year_first ? fields[2] : fields[month_first ? 1 : 0];
  if (!year || month.digits > 2 || day.digits == 0 || day.digits > 2) return std::nullopt;
  return DaysOf(*year, month.value, day.value);
}

Time Midnight(int days) { return {static_cast<double>(days) * kSecondsPerDay, TimeKind::kDay}; }

std::optional<Time> ParseCalendarDate(std::string_view text, const DateReading& reading) {
  Scanner scanner(text);
  const std::span<const Field> fields = scanner.Date();
  if (fields.empty()) {
    const std::optional<double> seconds = scanner.TimeOfDay(/*after_date=*/false);
    if (!seconds || !scanner.done()) return std::nullopt;
    return Time{*seconds, TimeKind::kTimeOfDay};
  }
  const std::optional<int> days = DaysOfDate(fields, reading);
  // 2024.5 is a number, not a month.
  const bool number = fields.size() == 2 && fields[0].digits != 0 && fields[1].digits != 0 &&
                      text.find_first_of("-/") == std::string_view::npos;
  if (!days || number) return std::nullopt;
  if (scanner.done()) return Midnight(*days);
  // "Jan 31 09:30" lacks a year.
  if (fields.size() == 2) return std::nullopt;
  const std::optional<double> seconds = scanner.TimeOfDay(/*after_date=*/true);
  if (!seconds || *seconds > kSecondsPerDay) return std::nullopt;
  const double midnight = Midnight(*days).value;
  if (scanner.done()) return Time{midnight + *seconds, TimeKind::kLocal};
  const std::optional<int> zone = scanner.Zone();
  if (!zone || !scanner.done()) return std::nullopt;
  return Time{midnight - *zone + *seconds, TimeKind::kInstant, *zone != 0};
}

// Puts the marks into ISO 8601's short form, 20240131T093000. Empty for other text.
std::string WithMarks(std::string_view text) {
  const auto digits_at = [text](size_t start, size_t count) {
    return text.size() >= start + count && std::ranges::all_of(text.substr(start, count), IsDigit);
  };
  if (!digits_at(0, 8) || text.find_first_of("T ") != 8) return "";
  std::string marked(text);
  if (digits_at(9, 6)) marked.insert(13, ":");
  if (digits_at(9, 4)) marked.insert(11, ":");
  return marked.insert(6, "-").insert(4, "-");
}

[[gnu::noinline]] std::optional<Time> ParseRareDate(std::string_view text,
                                                    const DateReading& reading) {
  Scanner scanner(text);
  const std::optional<int> days = scanner.Period(reading.first_year);
  if (days && scanner.done()) return Midnight(*days);
  return ParseCalendarDate(WithMarks(text), reading);
}

int NumberOfName(std::string_view text, std::span<const char* const> names) {
  Scanner scanner(text);
  const int number = scanner.TakeName(names);
  return scanner.done() ? number : 0;
}

}  // namespace

// Inlining its steps saves a tenth of the time that a long table takes.
[[gnu::flatten]] std::optional<Time> ParseDate(std::string_view text, const DateReading& reading) {
  if (const std::optional<Time> time = ParseCalendarDate(text, reading)) return time;
  return ParseRareDate(text, reading);
}

std::optional<Time> ParseDateInAnyOrder(std::string_view text) {
  for (const DateOrder order : kDateOrders) {
    if (const std::optional<Time> time = ParseDate(text, {order})) return time;
  }
  return std::nullopt;
}

std::string_view DatePart(std::string_view text) {
  Scanner scanner(text);
  const bool whole_date = scanner.Date().size() == 3;
  return whole_date ? text.substr(0, text.size() - scanner.left()) : text;
}

int MonthNumber(std::string_view text) { return NumberOfName(text, kMonths); }

bool IsWeekday(std::string_view text) { return NumberOfName(text, kWeekdays) != 0; }

}  // namespace warpkin::formats
