#pragma once

// The tables of a PostgreSQL store, as docs/postgresql.md states them.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "server/store/postgres/connection.h"
#include "server/store/slots.h"

namespace warpkin::server::postgres {

// The first keys of advisory locks. A writer's second key is a hash of the collection's name.
inline constexpr int64_t kSchemaLock = 0x574b'0001;
inline constexpr int64_t kWriterLock = 0x574b'0002;
inline constexpr int64_t kPurgeLock = 0x574b'0003;

// Makes the schema or brings it up to date, whoever else does so. FAILED_PRECONDITION if it is
// newer.
absl::Status Migrate(Connection& connection);

// Conditions on rows, which hold nothing but numbers. Each is served by one index alone, so that a
// planner without statistics cannot choose a wrong one.

// The rows of a shard that belong to a version.
std::string ShardAt(int64_t key, ShardNumber shard, int64_t sequence);
// The rows of a shard whose `column` is one of `sequences`.
std::string ShardIn(int64_t key, ShardNumber shard, const char* column,
                    const std::vector<int64_t>& sequences);
std::string AliveAt(int64_t sequence);

// For FROM: as `found`, the `columns` of the rows of `table` in the collection $1 with the hashes
// $2 and the ids $3 that meet `condition`. `asked.number` counts the ids from 1.
std::string ByIds(const std::string& table, const std::string& columns,
                  const std::string& condition = "died IS NULL");
std::vector<int64_t> HashesOf(const std::vector<std::string_view>& ids);

}  // namespace warpkin::server::postgres
