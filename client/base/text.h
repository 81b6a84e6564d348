#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "common/printable.h"  // IWYU pragma: export

// Spells values for people. Everything that a user or a server wrote goes through Printable.
namespace warpkin {

// The terminal columns that printable `text` takes.
size_t DisplayWidth(std::string_view text);

std::string FormatCount(uint64_t count);                     // 1,234,567
std::string Counted(uint64_t count, std::string_view noun);  // 1 query, 2 queries, 2 series
std::string FormatReal(double number);                       // Six significant digits.
std::string FormatShare(double share);                       // 0.125 is 12.5%.
std::string FormatBytes(uint64_t bytes);                     // 1.5 MB
std::string FormatSeconds(double seconds);                   // 12 µs, 3.4 ms, 1.2 s

}  // namespace warpkin
