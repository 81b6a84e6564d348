#pragma once

#include <optional>
#include <string_view>

namespace warpkin::server::console {

// Both last as long as the program.
struct File {
  std::string_view content_type;
  std::string_view bytes;
};

// The console's file at the path of a request, such as "/" or "/main.js".
std::optional<File> FileAt(std::string_view path);

}  // namespace warpkin::server::console
