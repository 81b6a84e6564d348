#pragma once

// Deletes that are committed but not carried out. Deleting rows in one transaction takes room in
// the log for every page that they are on. Noting them in the table `removals` takes about a byte
// each, and they can then go a few at a time. Nothing else may be written until they have gone.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "server/store/sqlite/connection.h"
#include "server/store/sqlite/format.h"

namespace warpkin::server {

// A series or recording that is to go.
struct Removal {
  int64_t collection_key = 0;
  int64_t rowid = 0;
};

// Notes those of `ids` that are there.
absl::Status NoteRemovals(Connection& connection, const CollectionRow& collection,
                          std::span<const std::string> ids);

// All that are noted, in the order of their rows.
absl::StatusOr<std::vector<Removal>> ReadRemovals(Connection& connection);

// Deletes up to `rows` rows within the transaction under way, and returns how many of the first
// `removals` are done with. If that is all of them, it forgets the notes. It may be repeated.
absl::StatusOr<size_t> CarryOut(Connection& connection, std::span<const Removal> removals,
                                int64_t rows);

}  // namespace warpkin::server
