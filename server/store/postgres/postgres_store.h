#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/store/shared_store.h"

namespace warpkin::server {

// Opens the store in the database at `address`, which is a URL or "key=value" pairs as libpq takes
// them, and makes or upgrades its schema. A refused login or a newer format is FAILED_PRECONDITION.
// No message holds the password. docs/postgresql.md has the format.
//
// A write that ends with UNAVAILABLE, or with its interruption, may have been stored, whole. A
// backup is staged in the folder for temporary files.
absl::StatusOr<std::unique_ptr<SharedStore>> OpenPostgresStore(const std::string& address);

}  // namespace warpkin::server
