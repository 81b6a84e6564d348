#pragma once

#include <chrono>

#include "absl/status/status.h"
#include "server/store/postgres/connection.h"

namespace warpkin::server::postgres {

// SharedStore::Purge. Each step is a transaction, so a read sees all of it or none.
absl::Status Purge(Connection& connection, std::chrono::seconds keep);

}  // namespace warpkin::server::postgres
