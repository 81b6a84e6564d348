#include "client/formats/tables/column_names.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "client/base/errors.h"
#include "client/base/numbers.h"
#include "client/formats/cells/cells.h"

namespace warpkin::formats {
namespace {

std::optional<std::pair<int, int>> RangeOf(std::string_view selector, int width) {
  const size_t dash = selector.find('-');
  const absl::StatusOr<int64_t> first = ParseInteger(selector.substr(0, dash), 1, width);
  if (!first.ok()) return std::nullopt;
  absl::StatusOr<int64_t> last = first;
  if (dash != std::string_view::npos) {
    last = dash + 1 == selector.size() ? width : ParseInteger(selector.substr(dash + 1), 1, width);
  }
  if (!last.ok()) return std::nullopt;
  return std::pair<int, int>(*first - 1, *last - 1);
}

}  // namespace

bool IsOneOf(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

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

Role RoleOf(std::string_view name) {
  if (name.starts_with(kTagPrefix) && name.size() > kTagPrefix.size()) return Role::kTag;
  if (name.starts_with(kChannelPrefix) && name.size() > kChannelPrefix.size()) return Role::kValue;
  const std::string simple = Simplified(name);
  if (IsOneOf(simple, {"time",   "times",   "timestamp",   "time_stamp", "datetime", "date_time",
                       "date",   "ds",      "t",           "ts",         "epoch",    "unix_time",
                       "time_s", "time_ms", "time_idx",    "time_index", "timestep", "time_step",
                       "year",   "seconds", "elapsed_time"})) {
    return Role::kTime;
  }
  if (IsOneOf(simple, {"step", "sample", "frame", "index", "idx", "tick", "cycle", "period",
                       "second", "minute", "hour", "day", "week", "month", "quarter"})) {
    return Role::kCounter;
  }
  if (simple.ends_with("_id") || IsOneOf(simple, {"id", "name", "series", "series_name", "symbol",
                                                  "ticker", "device", "station"})) {
    return Role::kId;
  }
  if (IsOneOf(simple, {"label", "labels", "class", "class_label"})) return Role::kLabel;
  if (IsOneOf(simple, {"target", "y"})) return Role::kTarget;
  if (IsOneOf(simple, {"channel", "field", "kind", "variable", "metric", "measure", "measurement",
                       "parameter", "quantity", "signal", "sensor", "indicator", "element", "type",
                       "key"})) {
    return Role::kChannel;
  }
  return IsOneOf(simple, {"value", "values"}) ? Role::kValue : Role::kUnknown;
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
      const auto [first, last] = *range;
      const int step = first <= last ? 1 : -1;
      for (int column = first; column != last + step; column += step) columns.push_back(column);
    } else if (selector != "none") {
      std::vector<int> all(static_cast<size_t>(width));
      for (int column = 0; int& entry : all) entry = column++;
      return Invalid("there is no column {}; the columns are {}", Quoted(selector),
                     ListColumns(all, names));
    }
  }
  return columns;
}

std::string ChannelName(std::span<const std::string> names, int column) {
  if (column >= std::ssize(names)) return "";
  const std::string& name = names[static_cast<size_t>(column)];
  return name.starts_with(kChannelPrefix) ? name.substr(kChannelPrefix.size()) : name;
}

std::vector<std::string> ChannelNames(std::span<const std::string> names,
                                      std::span<const int> columns) {
  std::vector<std::string> channels;
  bool positions = true;
  for (const int column : columns) {
    const std::string number = std::to_string(channels.size());
    channels.push_back(ChannelName(names, column));
    positions = positions && IsOneOf(channels.back(), {number, "channel" + number});
  }
  const std::set<std::string_view> distinct(channels.begin(), channels.end());
  if (positions || distinct.size() < channels.size() || distinct.contains("")) return {};
  return channels;
}

std::string SelectorOf(std::span<const int> columns, std::span<const std::string> names) {
  constexpr size_t kMostNamed = 4;
  const auto is_plain = [names](int column) {
    if (column >= std::ssize(names)) return false;
    const std::string& name = names[static_cast<size_t>(column)];
    const auto in_word = [](char c) { return absl::ascii_isalnum(c) || c == '_'; };
    return !name.empty() && std::ranges::all_of(name, in_word) && !IsDigit(name[0]) &&
           std::ranges::count(names, name) == 1;
  };
  const bool by_name = columns.size() <= kMostNamed && std::ranges::all_of(columns, is_plain);
  std::string text;
  for (size_t first = 0, end = 1; first < columns.size(); first = end++) {
    while (!by_name && end < columns.size() && columns[end] == columns[end - 1] + 1) ++end;
    if (!text.empty()) text += ',';
    text +=
        by_name ? names[static_cast<size_t>(columns[first])] : std::to_string(columns[first] + 1);
    if (end - first > 1) text += fmt::format("-{}", columns[end - 1] + 1);
  }
  return text;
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

}  // namespace warpkin::formats
