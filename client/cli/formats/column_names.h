#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

// What the names in a table's header say.
namespace warpkin::cli {

enum class Role : uint8_t {
  kUnknown,
  kId,
  kTime,
  kCounter,  // The time, if it holds whole numbers and the table has no other.
  kLabel,
  kTarget,  // The label of a row, but the values of the long form.
  kTag,
  kValue,
};

// A column named "tag:site" holds the tag "site".
inline constexpr std::string_view kTagPrefix = "tag:";

// The role that a name usually has, whatever its case, spacing or unit in brackets.
Role RoleOf(std::string_view name);

// Columns with names that count, such as t0, t1, t2, or with dates for names.
struct NameRun {
  enum class Counts : uint8_t { kUnknown, kPoints, kSeries };

  std::vector<int> columns;
  Counts counts = Counts::kUnknown;
};

// The longest such run among `columns`, or one without columns.
NameRun LongestNameRun(std::span<const std::string> names, std::span<const int> columns);

// Whether the names of a run's columns rise from left to right.
bool NamesRise(std::span<const std::string> names, const NameRun& run);

// The columns, from 0, that a flag's names, numbers and ranges stand for in a table of `width`.
absl::StatusOr<std::vector<int>> SelectColumns(std::span<const std::string> selectors,
                                               std::span<const std::string> names, int width);

// For messages: by name if there is one, and only the ends of a long list.
std::string ListColumns(std::span<const int> columns, std::span<const std::string> names);

}  // namespace warpkin::cli
