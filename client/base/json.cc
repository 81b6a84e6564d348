#include "client/base/json.h"

#include <algorithm>
#include <cmath>

#include "client/base/text.h"
#include "common/utf8.h"
#include "fmt/core.h"

namespace warpkin {

Json& Json::Real(double number) {
  if (std::isnan(number)) return Raw("null,");
  // As in Protobuf's JSON. Strict parsers refuse 1e999, and JavaScript would compare null as 0.
  if (std::isinf(number)) return String(number > 0 ? "Infinity" : "-Infinity");
  // Parsers read "-0" as an integer, and lose the sign.
  if (number == 0 && std::signbit(number)) return Raw("-0.0,");
  // In plain digits it would be read back as a whole number beyond 64 bits, which is text.
  if (std::abs(number) >= 0x1p63) return Raw(fmt::format("{},", number));
  return Number(number);
}

Json& Json::String(std::string_view text) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  Raw("\"");
  while (!text.empty()) {
    const auto plain = static_cast<size_t>(std::ranges::find_if_not(text, is_plain) - text.begin());
    Raw(text.substr(0, plain));
    text.remove_prefix(plain);
    if (text.empty()) break;

    const size_t size = CharacterSize(text);
    if (size == 0) {
      Raw("\\ufffd");
    } else if (text[0] == '"' || text[0] == '\\') {
      Raw("\\").Raw(text.substr(0, 1));
    } else if (Steers(text.substr(0, size))) {
      Raw(JsonEscape(text.substr(0, size)));
    } else {
      Raw(text.substr(0, size));
    }
    text.remove_prefix(std::max<size_t>(size, 1));
  }
  return Raw("\",");
}

}  // namespace warpkin
