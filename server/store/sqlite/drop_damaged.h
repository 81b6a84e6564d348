#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/store/sqlite/connection.h"
#include "server/store/store.h"

namespace warpkin::server {

// Upgrades the store and rewrites each damaged collection without its damaged rows, which it
// describes in `dropped`. `transaction` is the one under way on `connection`.
absl::Status DropDamagedRows(Connection& connection, Transaction& transaction,
                             std::vector<std::string>& dropped);

}  // namespace warpkin::server
