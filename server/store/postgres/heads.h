#pragma once

// The tables `collections` and `commits`.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "server/store/cluster_types.h"
#include "server/store/postgres/connection.h"

namespace warpkin::server::postgres {

absl::StatusOr<std::optional<CollectionHead>> ReadHead(Connection& connection,
                                                       std::string_view name);
absl::StatusOr<std::vector<CollectionHead>> ReadHeads(Connection& connection);

// Nothing if the store never had this version, or has purged it.
absl::StatusOr<std::optional<CollectionHead>> ReadHeadAt(Connection& connection,
                                                         std::string_view name,
                                                         const VersionId& version);

// The numbers of a collection's commits after `low`, up to and with `high`.
absl::StatusOr<std::vector<int64_t>> ReadSequences(Connection& connection, int64_t key, int64_t low,
                                                   int64_t high);

// Makes `head` the collection's latest version.
absl::Status WriteHead(Connection& connection, const CollectionHead& head);

}  // namespace warpkin::server::postgres
