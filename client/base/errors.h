#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "client/base/text.h"
#include "common/utf8.h"
#include "fmt/core.h"

namespace warpkin {

template <typename... Args>
absl::Status Invalid(fmt::format_string<Args...> message, Args&&... args) {
  return absl::InvalidArgumentError(fmt::format(message, std::forward<Args>(args)...));
}

// A file's text as a message shows it: in quotes, printable and short.
inline std::string Quoted(std::string_view text) {
  constexpr size_t kMostBytes = 48;
  size_t size = 0;
  while (size < text.size() && size < kMostBytes) {
    const size_t character = CharacterSize(text.substr(size));
    size += character == 0 ? 1 : character;
  }
  return '"' + Printable(text.substr(0, size)) + (size < text.size() ? "...\"" : "\"");
}

}  // namespace warpkin
