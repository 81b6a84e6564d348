#pragma once

#include "absl/status/statusor.h"
#include "server/store/postgres/connection.h"
#include "server/store/shared_store.h"

namespace warpkin::server::postgres {

// Starts a transaction in which all reads see one moment.
absl::Status BeginSnapshot(Connection& connection);

// SharedStore::ReadChanges, within such a transaction.
absl::StatusOr<Changes> ReadChanges(Connection& connection, const ChangesRequest& request);

}  // namespace warpkin::server::postgres
