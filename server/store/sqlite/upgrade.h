#pragma once

#include "absl/status/statusor.h"
#include "server/store/sqlite/connection.h"

namespace warpkin::server {

// Brings a store in an older format to kFormatVersion, inside the caller's transaction. Does
// nothing to one that has it. Damage that rewriting could hide or spread is DATA_LOSS.
absl::Status Upgrade(Connection& connection);

absl::StatusOr<bool> NeedsUpgrade(Connection& connection);

}  // namespace warpkin::server
