#include "client/cli/formats/column_names.h"

#include <algorithm>
#include <initializer_list>
#include <optional>

#include "absl/strings/ascii.h"
#include "client/cli/errors.h"
#include "client/cli/flags.h"
#include "client/cli/formats/cells.h"
#include "client/cli/formats/times.h"

namespace warpkin::cli {
namespace {

bool IsOneOf(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

// "Sensor ID (old)" is "sensor_id".
std::string Simplified(std::string_view name) {
  std::string simple;
  for (const char c : name.substr(0, name.find_first_of("(["))) {
    if (absl::ascii_isalnum(c) || !absl::ascii_isascii(c)) {
      simple += absl::ascii_tolower(c);
    } else if (!simple.empty() && simple.back() != '_') {
      simple += '_';
    }
  }
  if (simple.ends_with('_')) simple.pop_back();
  return simple;
}

// A name as a stem and the number that follows it. Dates have the stem "date".
struct Numbered {
  std::string stem;
  std::optional<double> number;
};

// A date is read in the other order only if it fails in `usual`.
Numbered Split(std::string_view name, DateOrder usual = DateOrder::kMonthFirst) {
  for (const DateOrder order : {usual, DateOrder::kMonthFirst, DateOrder::kDayFirst}) {
    if (const std::optional<Time> date = ParseDate(name, order)) return {"date", date->value};
  }
  if (const std::optional<double> number = ParseNumber(name, DecimalMark::kPoint))
    return {"", number};
  const size_t digits = name.find_last_not_of("0123456789") + 1;
  return {Simplified(name.substr(0, digits)),
          ParseNumber(name.substr(digits), DecimalMark::kPoint)};
}

NameRun::Counts CountsOf(std::string_view stem) {
  if (IsOneOf(stem, {"",     "date", "t",    "x",     "v",   "f",      "d",
                     "h",    "att",  "time", "step",  "val", "value",  "point",
                     "hour", "day",  "week", "month", "lag", "feature"})) {
    return NameRun::Counts::kPoints;
  }
  return IsOneOf(stem, {"s", "ts", "series", "signal", "sensor", "ch", "channel", "dim"})
             ? NameRun::Counts::kSeries
             : NameRun::Counts::kUnknown;
}

std::optional<std::pair<int, int>> RangeOf(std::string_view selector, int width) {
  const size_t dash = selector.find('-');
  const absl::StatusOr<int64_t> first = ParseInteger(selector.substr(0, dash), 1, width);
  if (!first.ok()) return std::nullopt;
  absl::StatusOr<int64_t> last = first;
  if (dash != std::string_view::npos) {
    last = dash + 1 == selector.size() ? width
                                       : ParseInteger(selector.substr(dash + 1), *first, width);
  }
  if (!last.ok()) return std::nullopt;
  return std::pair<int, int>(*first - 1, *last - 1);
}

}  // namespace

Role RoleOf(std::string_view name) {
  if (name.starts_with(kTagPrefix) && name.size() > kTagPrefix.size()) return Role::kTag;
  const std::string simple = Simplified(name);
  if (IsOneOf(simple, {"time",   "times",   "timestamp",   "time_stamp", "datetime", "date_time",
                       "date",   "ds",      "t",           "ts",         "epoch",    "unix_time",
                       "time_s", "time_ms", "time_idx",    "time_index", "timestep", "time_step",
                       "year",   "seconds", "elapsed_time"})) {
    return Role::kTime;
  }
  if (IsOneOf(simple, {"step", "sample", "frame", "index", "idx", "tick", "cycle", "period",
                       "second", "minute", "hour", "day", "week", "month"})) {
    return Role::kCounter;
  }
  if (simple.ends_with("_id") || IsOneOf(simple, {"id", "name", "series", "series_name", "symbol",
                                                  "ticker", "device", "station"})) {
    return Role::kId;
  }
  if (IsOneOf(simple, {"label", "labels", "class", "class_label"})) return Role::kLabel;
  if (IsOneOf(simple, {"target", "y"})) return Role::kTarget;
  return IsOneOf(simple, {"value", "values"}) ? Role::kValue : Role::kUnknown;
}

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

bool NamesRise(std::span<const std::string> names, const NameRun& run) {
  const auto rise = [&](DateOrder order) {
    const auto number = [&](int column) {
      return Split(names[static_cast<size_t>(column)], order).number;
    };
    return std::ranges::is_sorted(run.columns, {}, number);
  };
  return rise(DateOrder::kMonthFirst) || rise(DateOrder::kDayFirst);
}

absl::StatusOr<std::vector<int>> SelectColumns(std::span<const std::string> selectors,
                                               std::span<const std::string> names, int width) {
  std::vector<int> columns;
  for (const std::string& selector : selectors) {
    auto named = std::ranges::find(names, selector);
    if (named == names.end()) named = std::ranges::find(names, Lowercase(selector), Lowercase);
    if (named != names.end()) {
      columns.push_back(static_cast<int>(named - names.begin()));
    } else if (const auto range = RangeOf(selector, width)) {
      for (int column = range->first; column <= range->second; ++column) columns.push_back(column);
    } else if (selector != "none") {
      std::vector<int> all(static_cast<size_t>(width));
      for (int column = 0; int& entry : all) entry = column++;
      return Invalid("there is no column {}; the columns are {}", Quoted(selector),
                     ListColumns(all, names));
    }
  }
  return columns;
}

std::string ListColumns(std::span<const int> columns, std::span<const std::string> names) {
  const auto one = [names](int column) {
    const bool named = column < std::ssize(names) && !names[static_cast<size_t>(column)].empty();
    return named ? Quoted(names[static_cast<size_t>(column)])
                 : fmt::format("column {}", column + 1);
  };
  constexpr size_t kMostListed = 8;
  if (columns.size() > kMostListed) {
    return fmt::format("{} to {} ({})", one(columns.front()), one(columns.back()),
                       Counted(columns.size(), "column"));
  }
  std::string text;
  for (const int column : columns) text += (text.empty() ? "" : ", ") + one(column);
  return text;
}

}  // namespace warpkin::cli
