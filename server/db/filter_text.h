#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "core/index/filter.h"

namespace warpkin::server::db {

// Reads a condition such as `label in (a, b) and not (site = "St Ives" or age < 30)`.
//
//   any   = all {"or" all}
//   all   = one {"and" one}
//   one   = "not" one | "(" any ")" | KEY test
//   test  = ("=" | "!=") VALUE | ("<" | "<=" | ">" | ">=") NUMBER
//         | ["not"] "in" "(" VALUE {"," VALUE} ")" | ["not"] "between" NUMBER "and" NUMBER
//
// A bare `label` is the label; any other key is a tag. A quoted value is text; a bare one that is a
// number matches both that number and that text. An error gives the character where it lies.
// It stops at a text that is far too large, but leaves the exact limits to FilterSize.
absl::StatusOr<core::Filter> ParseFilter(std::string_view text);

}  // namespace warpkin::server::db
