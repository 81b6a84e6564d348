#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "server/store/postgres/pool.h"
#include "server/store/shared_store.h"

namespace warpkin::server::postgres {

absl::StatusOr<std::unique_ptr<SharedTransaction>> BeginTransaction(Pool::Lease connection);

}  // namespace warpkin::server::postgres
