#pragma once

#include "absl/status/statusor.h"
#include "server/store/database.h"

namespace warpkin::server {

// Brings a store in an older format to kFormatVersion, inside the caller's transaction. Does
// nothing to one that has it. Damage that rewriting could hide or spread is DATA_LOSS.
absl::Status Upgrade(Database& database);

absl::StatusOr<bool> NeedsUpgrade(Database& database);

}  // namespace warpkin::server
