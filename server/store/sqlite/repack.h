#pragma once

// Deleting scattered series leaves pages part empty and frees none. Moving the other series to the
// end of their table packs them, and frees the pages that they were on.

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "server/store/sqlite/connection.h"

namespace warpkin::server {

// The rows of `table` up to `last_rowid`, which are yet to be moved.
struct Repack {
  std::string table;
  int64_t last_rowid = 0;
};

// For a collection that is about to lose `removed` rows. Nothing unless they are series, and a
// tenth of all.
absl::StatusOr<std::optional<Repack>> PlanRepack(Connection& connection, int64_t collection_key,
                                                 int64_t removed);

// Moves up to `rows` rows within the transaction under way, and returns whether there were any.
absl::StatusOr<bool> MoveRows(Connection& connection, const Repack& repack, int64_t rows);

}  // namespace warpkin::server
