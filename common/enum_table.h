#pragma once

#include <array>
#include <cstddef>
#include <cstdlib>
#include <optional>
#include <utility>

namespace warpkin {

// Pairs the values of an enum with their outside form, such as a name or a value of another enum,
// once for both directions. A value may have several rows; the first gives its outside form.
template <class Enum, class Outside, size_t kRows>
struct EnumTable {
  // The table must have a row for `value`.
  constexpr Outside Encode(Enum value) const {
    for (const auto& [inside, outside] : rows) {
      if (inside == value) return outside;
    }
    std::abort();
  }

  // Nothing if no row has this form.
  constexpr std::optional<Enum> Decode(Outside form) const {
    for (const auto& [inside, outside] : rows) {
      if (outside == form) return inside;
    }
    return std::nullopt;
  }

  std::array<std::pair<Enum, Outside>, kRows> rows;
};

template <class Enum, class Outside, size_t kRows>
constexpr EnumTable<Enum, Outside, kRows> MakeEnumTable(
    const std::pair<Enum, Outside> (&rows)[kRows]) {
  return {std::to_array(rows)};
}

}  // namespace warpkin
