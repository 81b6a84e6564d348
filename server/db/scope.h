#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"

namespace warpkin::server::db {

// The collections that are open to a caller.
class Scope {
 public:
  // All of them.
  Scope() = default;

  // Each pattern is a name, or the start of names followed by '*'. There is one at least.
  explicit Scope(std::vector<std::string> patterns) : patterns_(std::move(patterns)) {}

  bool limited() const { return !patterns_.empty(); }
  bool Allows(std::string_view name) const;

  // PERMISSION_DENIED unless it allows the name, whether or not there is such a collection.
  absl::Status Require(std::string_view name) const;

  bool operator==(const Scope&) const = default;

 private:
  std::vector<std::string> patterns_;
};

}  // namespace warpkin::server::db
