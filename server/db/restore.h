#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "server/db/collection_info.h"
#include "server/db/context.h"

namespace warpkin::server::db {

struct RestoreOptions {
  std::string only;       // The one collection to take; empty for all.
  std::string rename_to;  // Another name for that one.
  bool replace = false;   // Whether a collection of the same name may be overwritten.
};

// Loads the collections of a backup file in one commit, or nothing. Other collections stay.
// `source` gives the file's next bytes, or none at its end.
absl::StatusOr<std::vector<CollectionInfo>> Restore(
    Context& context, const RestoreOptions& options,
    absl::FunctionRef<absl::StatusOr<std::string_view>()> source);

}  // namespace warpkin::server::db
