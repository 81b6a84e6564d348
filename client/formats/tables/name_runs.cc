#include "client/formats/tables/name_runs.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/strings/str_join.h"
#include "client/base/errors.h"
#include "client/formats/cells/cells.h"
#include "client/formats/cells/date_inference.h"
#include "client/formats/cells/dates.h"
#include "client/formats/tables/column_names.h"
#include "common/status_macros.h"

namespace warpkin::formats {
namespace {

// A name as a stem and the number that follows it. Dates have the stem "date".
struct Numbered {
  std::string stem;
  std::optional<double> number;
};

// Where the 12 begins in "t12", and the 0.5 in "t0.5".
size_t StartOfLastNumber(std::string_view name) {
  const auto digits_before = [name](size_t end) {
    return name.substr(0, end).find_last_not_of("0123456789") + 1;
  };
  const size_t last = digits_before(name.size());
  const bool decimal =
      last >= 2 && last < name.size() && name[last - 1] == '.' && IsDigit(name[last - 2]);
  return decimal ? digits_before(last - 1) : last;
}

Numbered Split(std::string_view name) {
  if (const std::optional<Time> date = ParseDateInAnyOrder(name)) return {"date", date->value};
  if (const int month = MonthNumber(name)) return {"month", month};
  if (const std::optional<double> number = ParseNumber(name, DecimalMark::kPoint))
    return {"", number};
  const size_t digits = StartOfLastNumber(name);
  return {Simplified(name.substr(0, digits)),
          ParseNumber(name.substr(digits), DecimalMark::kPoint)};
}

NameRun::Counts CountsOf(std::string_view stem) {
  if (stem == "date") return NameRun::Counts::kDates;
  if (IsOneOf(stem, {"", "t", "x", "v", "f", "d", "h", "att", "time", "step", "val", "value",
                     "point", "hour", "day", "week", "month", "lag", "feature"})) {
    return NameRun::Counts::kPoints;
  }
  return IsOneOf(stem, {"s", "ts", "series", "signal", "sensor", "ch", "channel", "dim"})
             ? NameRun::Counts::kSeries
             : NameRun::Counts::kUnknown;
}

// What the names of a run stand for: dates, times of day or numbers.
absl::StatusOr<std::vector<Time>> TimesOf(std::span<const std::string_view> names,
                                          std::optional<DateOrder> order) {
  DateInference inference(order);
  for (const std::string_view name : names) inference.Add("", name);
  WK_ASSIGN_OR_RETURN(const DateReading reading, inference.Decide(/*exact=*/false));
  std::vector<Time> times;
  for (const std::string_view name : names) {
    const std::optional<Time> date = ParseDate(name, reading);
    if (!date && ParseDateInAnyOrder(name)) {
      return Invalid("the column {} is spelt unlike the other dates; see --date-order",
                     Quoted(name));
    }
    times.push_back(date ? *date : Time{*Split(name).number, TimeKind::kNumber});
  }
  return times;
}

// Whether these are times of day that go back only to pass midnight.
bool PassMidnight(std::span<const Time> times) {
  const auto goes_back = [](const Time& from, const Time& to) {
    return to.value < from.value && from.value - to.value < kSecondsPerDay / 2.0;
  };
  return times[0].kind == TimeKind::kTimeOfDay &&
         std::ranges::adjacent_find(times, goes_back) == times.end();
}

// Such as t-3 or lag3.
bool CountsDownToNow(std::string_view name) {
  const std::string stem = Lowercase(name.substr(0, name.find_last_not_of("0123456789") + 1));
  return stem == "t-" || stem.starts_with("lag");
}

absl::StatusOr<std::vector<int>> InOrderOfNames(std::span<const std::string> names,
                                                const std::vector<int>& columns,
                                                const FileOptions& options) {
  std::vector<std::string_view> written;
  for (const int column : columns) written.push_back(names[static_cast<size_t>(column)]);
  // Months follow one another from wherever they start.
  if (MonthNumber(written[0]) != 0) return columns;
  WK_ASSIGN_OR_RETURN(const std::vector<Time> times, TimesOf(written, options.date_order));
  if (std::ranges::is_sorted(times, {}, &Time::value) || PassMidnight(times)) return columns;
  const bool falls = std::ranges::is_sorted(times, std::greater(), &Time::value);
  if (falls && CountsDownToNow(written[0])) return columns;

  std::vector<std::pair<double, int>> points;
  for (size_t i = 0; i < times.size(); ++i) points.emplace_back(times[i].value, columns[i]);
  std::ranges::sort(points);
  const bool repeats =
      std::ranges::adjacent_find(points, {}, &std::pair<double, int>::first) != points.end();
  // A program that sorts names as text writes t1, t10, t2.
  const bool one_order = ClockOf(times[0].kind) == Clock::kUtc || std::ranges::is_sorted(written);
  if (repeats || !(one_order || options.sort_times)) {
    return Invalid(
        "the names of the columns {} do not count up; give --value-columns {} to take the points "
        "from left to right{}",
        ListColumns(columns, names), SelectorOf(columns, {}),
        repeats ? "" : ", or --sort-times to take them in the order of their names");
  }
  std::vector<int> ordered;
  for (const auto& [time, column] : points) ordered.push_back(column);
  return ordered;
}

// The columns whose names have the same stem, such as x1, x2, x3.
struct Family {
  std::string stem;
  std::vector<int> columns;
};

// Those of three columns or more, or as large as the largest; first seen first.
std::vector<Family> FamiliesOf(std::span<const std::string> names,
                               const std::vector<int>& columns) {
  constexpr size_t kMostStems = 4'096;
  std::vector<Family> families;
  size_t largest = 2;
  for (const int column : columns) {
    Numbered name = Split(names[static_cast<size_t>(column)]);
    if (!name.number || families.size() > kMostStems) continue;
    auto family = std::ranges::find(families, name.stem, &Family::stem);
    if (family == families.end()) family = families.insert(family, {std::move(name.stem)});
    family->columns.push_back(column);
    largest = std::max(largest, family->columns.size());
  }
  std::erase_if(families, [largest](const Family& family) {
    return family.columns.size() < std::min<size_t>(largest, 3);
  });
  return families;
}

// Names such as x1, x2, y1, y2 may be two channels, or one series, or a series and its tags.
absl::StatusOr<RowPoints> PointsOfChannels(std::span<const std::string> names,
                                           const std::vector<Family>& families,
                                           const std::vector<int>& numbers,
                                           const FileOptions& options) {
  std::vector<std::string> stems;
  bool even = true;
  for (const Family& family : families) {
    stems.push_back(family.stem);
    even = even && family.columns.size() == families[0].columns.size() && !family.stem.empty();
  }
  if (!even || options.channel_names.size() != stems.size()) {
    const std::string as_channels =
        fmt::format("--channel-names {} if they are channels, or ", absl::StrJoin(stems, ","));
    return Invalid(
        "the columns {} count more than one thing; give {}--value-columns with those of "
        "the points, such as {}",
        ListColumns(numbers, names), even ? as_channels : "", SelectorOf(numbers, {}));
  }
  RowPoints points{.channels = static_cast<int>(stems.size()), .numbered = true};
  const bool by_stem =
      std::ranges::is_permutation(stems, options.channel_names, {}, {}, Simplified);
  for (size_t i = 0; i < stems.size(); ++i) {
    const std::string stem = by_stem ? Simplified(options.channel_names[i]) : stems[i];
    const Family& family = *std::ranges::find(families, stem, &Family::stem);
    WK_ASSIGN_OR_RETURN(const auto ordered, InOrderOfNames(names, family.columns, options));
    points.columns.insert(points.columns.end(), ordered.begin(), ordered.end());
  }
  return points;
}

}  // namespace

NameRun LongestNameRun(std::span<const std::string> names, std::span<const int> columns) {
  NameRun best;
  NameRun run;
  Numbered previous;
  const auto close = [&] {
    if (run.columns.size() > std::max<size_t>(1, best.columns.size())) best = std::move(run);
    run = {};
  };
  for (const int column : columns) {
    if (column >= std::ssize(names)) break;
    Numbered name = Split(names[static_cast<size_t>(column)]);
    if (!name.number || name.stem != previous.stem) close();
    if (name.number) {
      if (run.columns.empty()) run.counts = CountsOf(name.stem);
      run.columns.push_back(column);
    }
    previous = std::move(name);
  }
  close();
  return best;
}

absl::StatusOr<RowPoints> FindRowPoints(std::span<const std::string> names,
                                        const std::vector<int>& numbers,
                                        const FileOptions& options) {
  if (names.empty()) return RowPoints{numbers};
  const std::vector<Family> families = FamiliesOf(names, numbers);
  if (families.size() > 1) return PointsOfChannels(names, families, numbers, options);
  if (families.empty()) return RowPoints{numbers};
  const NameRun run = {families[0].columns, CountsOf(families[0].stem)};
  if (!run.stands_out(numbers.size())) return RowPoints{numbers};
  WK_ASSIGN_OR_RETURN(std::vector<int> ordered, InOrderOfNames(names, run.columns, options));
  const bool reordered = ordered != run.columns;
  // "t" ends t-2, t-1.
  const auto next = std::ranges::upper_bound(numbers, run.columns.back());
  if (next != numbers.end() && Lowercase(names[ordered.back()]) == "t-1" &&
      Lowercase(names[*next]) == "t") {
    ordered.push_back(*next);
  }
  return RowPoints{.columns = std::move(ordered), .numbered = true, .reordered = reordered};
}

}  // namespace warpkin::formats
