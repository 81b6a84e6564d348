#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "common/utf8.h"

namespace warpkin {

inline constexpr std::string_view kHexDigits = "0123456789abcdef";

// Whether a UTF-8 character is a C0 or C1 control, or reorders the text around it.
inline bool Steers(std::string_view character) {
  const auto within = [character](std::string_view first, std::string_view last) {
    return character >= first && character <= last;  // UTF-8 sorts bytewise.
  };
  // NOLINTBEGIN(misc-misleading-bidirectional): these are the ends of the ranges to escape.
  return character < " " || within("\x7f", "\xc2\x9f") || character == "\xd8\x9c" ||
         within("\xe2\x80\x8e", "\xe2\x80\x8f") || within("\xe2\x80\xa8", "\xe2\x80\xae") ||
         within("\xe2\x81\xa6", "\xe2\x81\xa9");
  // NOLINTEND(misc-misleading-bidirectional)
}

// JSON's escape for a character that Steers.
inline std::string JsonEscape(std::string_view character) {
  unsigned code = static_cast<uint8_t>(character[0]) & (character.size() == 1 ? 0x7fU : 0x1fU);
  for (const char byte : character.substr(1))
    code = code << 6 | (static_cast<uint8_t>(byte) & 0x3fU);
  std::string escape = "\\u";
  for (int shift = 12; shift >= 0; shift -= 4) escape += kHexDigits[(code >> shift) % 16];
  return escape;
}

// What lays out lines and columns, for the second argument of Printable.
inline constexpr std::string_view kLayoutCharacters = "\n\t";

// `text` with such characters and broken UTF-8 written as escapes, so that it cannot steer a
// terminal. The ASCII characters in `kept` stay.
inline std::string Printable(std::string_view text, std::string_view kept = {}) {
  std::string out;
  while (!text.empty()) {
    const size_t size = CharacterSize(text);
    const std::string_view character = text.substr(0, std::max<size_t>(size, 1));
    if (size == 0 || (Steers(character) && kept.find(character) == std::string_view::npos)) {
      for (const char byte : character) {
        const auto code = static_cast<uint8_t>(byte);
        out += {'\\', 'x', kHexDigits[code / 16], kHexDigits[code % 16]};
      }
    } else {
      out += character;
    }
    text.remove_prefix(character.size());
  }
  return out;
}

}  // namespace warpkin
