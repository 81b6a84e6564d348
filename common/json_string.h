#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

#include "common/printable.h"
#include "common/utf8.h"

namespace warpkin {

// `text` as a JSON string, with its quotes, that cannot steer a terminal. Broken UTF-8 is replaced.
inline std::string JsonString(std::string_view text) {
  std::string out = "\"";
  while (!text.empty()) {
    const size_t size = CharacterSize(text);
    const std::string_view character = size == 0 ? "\xef\xbf\xbd" : text.substr(0, size);
    if (character == "\"" || character == "\\") out += '\\';
    out += Steers(character) ? JsonEscape(character) : std::string(character);
    text.remove_prefix(std::max<size_t>(size, 1));
  }
  return out += '"';
}

}  // namespace warpkin
