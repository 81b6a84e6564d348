#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/db/scope.h"

namespace warpkin::server {

struct KeyLine {
  std::string key;
  db::Scope scope;
  std::string place;  // "FILE, line N: ", to start an error with.
};

// Reads a file with one key or more, in the format of docs/operations.md. An error names the line,
// but never quotes it.
absl::StatusOr<std::vector<KeyLine>> ReadKeyFile(const std::string& path);

}  // namespace warpkin::server
