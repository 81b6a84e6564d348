#include "server/db/scope.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/series/validate.h"

namespace warpkin::server::db {

bool Scope::Allows(std::string_view name) const {
  const auto matches = [name](std::string_view pattern) {
    if (!pattern.ends_with('*')) return name == pattern;
    pattern.remove_suffix(1);
    return name.starts_with(pattern);
  };
  return !limited() || std::ranges::any_of(patterns_, matches);
}

absl::Status Scope::Require(std::string_view name) const {
  if (Allows(name)) return absl::OkStatus();
  return absl::PermissionDeniedError(absl::StrCat("the key does not allow the collection ",
                                                  core::Quoted(name), "; it allows ",
                                                  absl::StrJoin(patterns_, ", ")));
}

}  // namespace warpkin::server::db
