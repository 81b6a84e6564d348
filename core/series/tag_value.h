#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <variant>

namespace warpkin::core {

// A number or text. Numbers compare by their exact values, whichever type holds them, and come
// before all text.
struct TagValue : std::variant<double, std::string, int64_t> {
  using variant::variant;

  // A double up to a magnitude of 2^53, where doubles hold every whole number.
  static TagValue Whole(int64_t number);
};

std::partial_ordering operator<=>(const TagValue& a, const TagValue& b);
bool operator==(const TagValue& a, const TagValue& b);

}  // namespace warpkin::core
