#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "server/db/cluster/status.h"
#include "server/db/collection_info.h"
#include "server/db/context.h"

// The database as a whole, and collections as wholes.
namespace warpkin::server::db {

struct ServerStatus {
  int threads = 0;
  size_t collections = 0;
  size_t memory_bytes = 0;
  size_t memory_budget_bytes = 0;
  double uptime_seconds = 0;
  std::string vector_target;
};

// Of this process alone.
ServerStatus GetStatus(const Context& context);
std::vector<CollectionInfo> ListLocalCollections(const Context& context);

// Empty for one server.
ClusterStatus GetClusterStatus(const Context& context);

// The size of the store.
int64_t DiskBytes(const Context& context);

// Hands `send` the bytes of a consistent copy of the store, at most 1 MiB at a time.
absl::Status Backup(const Context& context, Sink<std::string_view> send);

absl::StatusOr<CollectionInfo> CreateCollection(Context& context, const std::string& name,
                                                CollectionKind kind,
                                                const core::Settings& settings);
absl::StatusOr<CollectionInfo> GetCollection(const Context& context, const std::string& name);
absl::StatusOr<std::vector<CollectionInfo>> ListCollections(const Context& context);
absl::Status DropCollection(Context& context, const std::string& name);

}  // namespace warpkin::server::db
