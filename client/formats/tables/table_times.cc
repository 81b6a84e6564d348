#include "client/formats/tables/table_times.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>
#include <unordered_set>
#include <utility>

#include "absl/time/civil_time.h"
#include "client/base/errors.h"
#include "client/formats/cells/cells.h"
#include "client/formats/cells/dates.h"
#include "client/formats/cells/times.h"

namespace warpkin::formats {
namespace {

using Part = TimeColumns::Part;

// "mm" is the month before the day, and the minute after the hour.
constexpr std::array<std::pair<Part, std::string_view>, 9> kPartNames = {{
    {Part::kYear, " year yr yy yyyy "},
    {Part::kQuarter, " quarter qtr "},
    {Part::kMonth, " month mon mo mm mnth "},
    {Part::kWeek, " week wk iso_week "},
    {Part::kDayOfYear, " doy day_of_year dayofyear yday "},
    {Part::kDay, " day dd dy day_of_month "},
    {Part::kHour, " hour hr hh "},
    {Part::kMinute, " minute min mn mm "},
    {Part::kSecond, " second sec ss "},
}};

bool Names(std::string_view name, Part part) {
  const std::string word = " " + Simplified(name) + " ";
  return std::ranges::any_of(kPartNames, [&](const auto& entry) {
    return entry.first == part && entry.second.find(word) != std::string_view::npos;
  });
}

// 3 for "3", "3.0", "Q3", "W03" or "March".
std::optional<int> NumberOfPart(std::string_view cell) {
  if (const int month = MonthNumber(cell)) return month;
  if (cell.find_first_of("QqWwM") == 0) cell.remove_prefix(1);
  const std::optional<double> number = ParseNumber(cell, DecimalMark::kPoint);
  if (!number || *number < 0 || *number > 9999 || *number != std::trunc(*number)) {
    return std::nullopt;
  }
  return static_cast<int>(*number);
}

Part PartAfter(Part part) {
  if (part == Part::kYear) return Part::kMonth;
  if (part == Part::kMonth) return Part::kDay;
  if (part < Part::kHour) return Part::kHour;
  return part == Part::kHour ? Part::kMinute : Part::kSecond;
}

// A part of a date in `year`, with the mark that stands before it.
std::string SpellPart(Part part, int number, int year) {
  if (part == Part::kYear) return fmt::format("{:02}", number);
  if (part == Part::kQuarter) return fmt::format("-{}-1", 3 * number - 2);
  if (part == Part::kWeek) return fmt::format("-W{}", number);
  if (part == Part::kDayOfYear) {
    const absl::CivilDay day(year, 1, number);
    return fmt::format("-{}-{}", day.year() == year ? day.month() : 0, day.day());
  }
  if (part < Part::kHour) return fmt::format("-{}", number);
  return fmt::format("{}{:02}", part == Part::kHour ? ' ' : ':', number);
}

// Larger numbers under such a name are something else, as a heart rate is under "hr".
int GreatestOf(Part part) {
  if (part == Part::kYear) return 9999;
  if (part == Part::kMonth) return 12;
  return part == Part::kHour ? 24 : 366;
}

TimeKind KindOfTime(std::string_view cell) { return ParseAnyTime(cell).value_or(Time()).kind; }

}  // namespace

class TimeColumns::Finder {
 public:
  Finder(const TableSample& sample, const FreeColumns& free) : sample_(sample), free_(free) {}

  TimeColumns Find() {
    const std::optional<int> date = FindDate();
    if (found_.Add(date, Part::kDate)) {
      if (HasOnlyDays(*date)) AddTimeOfDay();
    } else if (found_.Add(Named(Part::kYear), Part::kYear)) {
      if (AddDay()) AddTimeOfDay();
    } else {
      // A month or a day without a year is refused when it is read.
      for (const Part part : {Part::kMonth, Part::kDay}) found_.Add(Named(part), part);
      AddTimeOfDay();
    }
    // A lone number is a time only if it is named like one.
    if (found_.columns_.size() == 1 && sample_.kind(found_.columns_[0]) != Kind::kTime) found_ = {};
    return found_;
  }

 private:
  // Of several dates, one that is named as the time and changes.
  std::optional<int> FindDate() const {
    std::vector<int> dates = free_.With(Kind::kTime);
    std::erase_if(dates, [this](int column) { return IsTimeOfDay(column); });
    const auto rank = [this](int column) {
      return std::tuple(free_.role(column) != Role::kTime, IsConstant(sample_, column), column);
    };
    if (!dates.empty()) return std::ranges::min(dates, {}, rank);
    for (const int column : free_.With(Role::kTime)) {
      const std::string digits(sample_.rows[0].cell(column));
      if (digits.size() == 8 && ParseDate(digits + "T0000")) return column;  // 20240131
    }
    return std::nullopt;
  }

  bool IsTimeOfDay(int column) const {
    const std::string_view cell = sample_.rows[0].cell(column);
    if (KindOfTime(cell) == TimeKind::kTimeOfDay) return true;
    // 09.30.00 is a time of day only in a column of that name, beside a date.
    return !sample_.names.empty() && Simplified(Name(column)) == "time" && HasDateBefore(column) &&
           ParseDate("2000-01-01 " + std::string(cell));
  }

  bool HasDateBefore(int column) const {
    return column > 0 && sample_.kind(column - 1) == Kind::kTime;
  }

  std::optional<int> FindTimeOfDay() const {
    for (const int column : free_.All()) {
      if (IsTimeOfDay(column) && (found_.empty() || !IsDuration(column))) return column;
    }
    return std::nullopt;
  }

  // Such as 45:10, which no date can take as its time of day.
  bool IsDuration(int column) const {
    const auto passes_a_day = [column](const SampleRow& row) {
      const Time time = ParseAnyTime(row.cell(column)).value_or(Time());
      return time.kind == TimeKind::kTimeOfDay && time.value > kSecondsPerDay;
    };
    return free_.role(column) != Role::kTime && std::ranges::any_of(sample_.rows, passes_a_day);
  }

  bool HasOnlyDays(int column) const {
    return std::ranges::all_of(sample_.rows, [column](const SampleRow& row) {
      const std::optional<Time> time = ParseDateInAnyOrder(row.cell(column));
      return !time || time->kind == TimeKind::kDay ||
             (time->kind == TimeKind::kLocal && std::fmod(time->value, kSecondsPerDay) == 0);
    });
  }

  // Adds what follows a year. True if that names a day.
  bool AddDay() {
    const std::optional<int> month = Named(Part::kMonth);
    const std::optional<int> day = Named(Part::kDay);
    if (month && day) return found_.Add(month, Part::kMonth) && found_.Add(day, Part::kDay);
    if (found_.Add(Named(Part::kDayOfYear), Part::kDayOfYear)) return true;
    for (const Part part : {Part::kWeek, Part::kMonth, Part::kQuarter}) {
      if (found_.Add(Named(part), part)) return false;
    }
    return found_.Add(day, Part::kDayOfYear);
  }

  void AddTimeOfDay() {
    if (found_.Add(FindTimeOfDay(), Part::kTimeOfDay)) return;
    if (!found_.Add(Named(Part::kHour), Part::kHour)) return;
    // "min" may also be a minimum, so these must come next.
    for (const Part part : {Part::kMinute, Part::kSecond}) {
      const int next = found_.columns_.back() + 1;
      if (next == sample_.width() || !Holds(next, part)) return;
      found_.Add(next, part);
    }
  }

  std::optional<int> Named(Part part) const {
    for (const int column : free_.All()) {
      if (Holds(column, part)) return column;
    }
    return std::nullopt;
  }

  bool Holds(int column, Part part) const {
    if (sample_.names.empty() || !free_.has(column) || !Names(Name(column), part)) return false;
    const int most = GreatestOf(part);
    const auto fits = [&](const SampleRow& row) {
      return NumberOfPart(row.cell(column)).value_or(most + 1) <= most;
    };
    // A row with a bad cell is reported when it is read.
    return 2 * std::ranges::count_if(sample_.rows, fits) > std::ssize(sample_.rows);
  }

  const std::string& Name(int column) const { return sample_.names[static_cast<size_t>(column)]; }

  const TableSample& sample_;
  const FreeColumns& free_;
  TimeColumns found_;
};

TimeColumns TimeColumns::Find(const TableSample& sample, const FreeColumns& free) {
  TimeColumns found = Finder(sample, free).Find();
  if (!found.empty() || sample.width() == 1) return found;
  // A column that is named as the time must hold times, or be reported.
  const std::vector<int> named = free.With(Role::kTime);
  if (!named.empty()) return Listed(sample, {named[0]});
  for (const int column : free.With(Role::kCounter)) {
    const bool counts = AllWhole(sample, column) && free.With(Kind::kNumber).size() > 1;
    if (counts || sample.kind(column) == Kind::kText) return Listed(sample, {column});
  }
  return found;
}

TimeColumns TimeColumns::Listed(const TableSample& sample, const std::vector<int>& columns) {
  TimeColumns listed;
  for (const int column : columns) {
    const std::string_view cell = sample.rows[0].cell(column);
    if (listed.empty()) {
      listed.Add(column, columns.size() > 1 && NumberOfPart(cell) ? Part::kYear : Part::kDate);
      continue;
    }
    const Part before = listed.parts_.back();
    Part part = Part::kTimeOfDay;
    if (NumberOfPart(cell)) {
      part = PartAfter(before);
    }
    for (const Part other : {Part::kQuarter, Part::kWeek, Part::kDayOfYear}) {
      const bool named = !sample.names.empty() && Names(sample.names[column], other);
      if (before == Part::kYear && named) part = other;
    }
    listed.Add(column, part);
  }
  return listed;
}

bool TimeColumns::Add(std::optional<int> column, Part part) {
  if (!column) return false;
  columns_.push_back(*column);
  parts_.push_back(part);
  return true;
}

std::string TimeColumns::TextOf(const SampleRow& row) const {
  const std::vector<std::string_view> cells(row.cells.begin(), row.cells.end());
  std::string buffer;
  return std::string(TextOf(cells, buffer));
}

// Spells the parts as ISO 8601 does. A cell that is no such part stays in, so that the text is
// refused with it.
std::string_view TimeColumns::Join(std::span<const std::string_view> cells,
                                   std::string& buffer) const {
  buffer = parts_[0] == Part::kMonth || parts_[0] == Part::kDay ? "YYYY" : "";
  int year = 0;
  for (size_t i = 0; i < columns_.size(); ++i) {
    const auto column = static_cast<size_t>(columns_[i]);
    const std::string_view cell = column < cells.size() ? cells[column] : "";
    const Part part = parts_[i];
    const bool is_text = part == Part::kDate || part == Part::kTimeOfDay;
    const std::optional<int> number = is_text ? std::nullopt : NumberOfPart(cell);
    if (part == Part::kDate) {
      buffer = DatePart(cell);
    } else if (!number) {
      buffer.append(" ").append(cell.empty() ? "?" : cell);
    } else {
      if (part == Part::kYear) year = *number;
      buffer += SpellPart(part, *number, year);
    }
  }
  if (parts_.back() == Part::kMonth) buffer += "-1";
  if (parts_.back() == Part::kHour) buffer += ":00";
  return buffer;
}

bool NamesPartOfTime(std::string_view name) {
  return std::ranges::any_of(kPartNames, [name](auto& entry) { return Names(name, entry.first); });
}

double ShareOfRepeatedTimes(const TableSample& sample, const TimeColumns& time) {
  std::unordered_set<std::string> distinct;
  for (const SampleRow& row : sample.rows) distinct.insert(time.TextOf(row));
  return 1 - static_cast<double>(distinct.size()) / static_cast<double>(sample.rows.size());
}

bool IsOneTimeline(const TableSample& sample, const TimeColumns& time) {
  constexpr double kMostStepRatio = 7;  // Leaves room for weekends and holidays.
  std::vector<double> times;
  for (const SampleRow& row : sample.rows) {
    if (const std::optional<Time> one = ParseAnyTime(time.TextOf(row))) times.push_back(one->value);
  }
  std::ranges::sort(times);
  std::vector<double> steps;
  for (size_t i = 1; i < times.size(); ++i) steps.push_back(times[i] - times[i - 1]);
  if (steps.empty()) return false;
  const auto [least, greatest] = std::ranges::minmax(steps);
  return least > 0 && greatest <= kMostStepRatio * least;
}

}  // namespace warpkin::formats
