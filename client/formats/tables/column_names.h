#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

// What the names in a table's header say.
namespace warpkin::formats {

enum class Role : uint8_t {
  kUnknown,
  kId,
  kTime,
  kCounter,  // The time, if it holds whole numbers and the table has no other.
  kLabel,
  kTarget,  // The label of a row, but the values of the long form.
  kTag,
  kValue,
  kChannel,  // Text that says what each row measures.
};

// A column named "tag:site" holds the tag "site".
inline constexpr std::string_view kTagPrefix = "tag:";
// One named "channel:time" holds values, whatever its name would mean otherwise.
inline constexpr std::string_view kChannelPrefix = "channel:";

bool IsOneOf(std::string_view word, std::initializer_list<std::string_view> words);

// "Sensor ID (old)" is "sensor_id".
std::string Simplified(std::string_view name);

// The role that a name usually has, whatever its case, spacing or unit in brackets.
Role RoleOf(std::string_view name);

// The columns, from 0, that a flag's names, numbers and ranges stand for in a table of `width`.
absl::StatusOr<std::vector<int>> SelectColumns(std::span<const std::string> selectors,
                                               std::span<const std::string> names, int width);

// A column's name as that of a series or a channel; empty without a header.
std::string ChannelName(std::span<const std::string> names, int column);

// The same for each of `columns`. Empty unless all have names of their own, which say more than
// their positions do.
std::vector<std::string> ChannelNames(std::span<const std::string> names,
                                      std::span<const int> columns);

// What a flag takes for these columns, in a form that needs no quotes in a shell.
std::string SelectorOf(std::span<const int> columns, std::span<const std::string> names);

// For messages: by name if there is one, and only the ends of a long list.
std::string ListColumns(std::span<const int> columns, std::span<const std::string> names);

}  // namespace warpkin::formats
