#pragma once

#include "absl/status/status.h"
#include "server/store/sqlite/load.h"

namespace warpkin::server {

// Reads the recordings, their pieces and the log of appends, each table once and in its order.
absl::Status ReadRecordings(Connection& connection, const CollectionRow& collection,
                            ShardNumber shard, Contents& contents);

}  // namespace warpkin::server
