#pragma once

// The table `nodes`.

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "server/store/postgres/pool.h"
#include "server/store/shared_store.h"

namespace warpkin::server::postgres {

// The channel of notifications. A payload is a collection's name in hexadecimal.
inline constexpr char kChannel[] = "warpkin";

absl::StatusOr<std::vector<NodeEntry>> ReadNodes(Connection& connection);
absl::Status WriteNode(Connection& connection, const NodeEntry& entry);

// RESOURCE_EXHAUSTED if some slot grows, by bytes, and none of its live nodes has room.
absl::Status RequireRoom(Connection& connection, const std::map<int, int64_t>& growth);

absl::StatusOr<std::unique_ptr<Presence>> Attend(Pool::Lease connection);

}  // namespace warpkin::server::postgres
