#include "server/store/postgres/schema.h"

#include <array>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "common/status_macros.h"

namespace warpkin::server::postgres {
namespace {

// Points stay in their row while it fits a page, and are never compressed, which gains little on
// such numbers and costs most of the time of an import. A table without a primary key needs a
// replica identity, or a database that publishes its changes refuses to update it.
constexpr char kFormatOne[] = R"(
CREATE TABLE format (version bigint NOT NULL);
INSERT INTO format VALUES (0);
CREATE SEQUENCE sequence;

CREATE TABLE collections (name bytea PRIMARY KEY, key bigint, sequence bigint, token bigint,
  settings bytea, size bigint, points bigint, expired bigint, bytes bigint);
CREATE TABLE commits (key bigint, sequence bigint, token bigint, earlier_settings bytea,
  size bigint, points bigint, expired bigint, made_at timestamptz DEFAULT clock_timestamp(),
  purged boolean DEFAULT false, PRIMARY KEY (key, sequence));
CREATE TABLE dropped (key bigint PRIMARY KEY);

CREATE TABLE series (key bigint, hash bigint, born bigint, died bigint, id bytea, label bytea,
  tags bytea, channels bigint, checksum bigint, points bytea) WITH (toast_tuple_target = 8160);
ALTER TABLE series ALTER points SET STORAGE EXTERNAL;
CREATE INDEX ON series (key, hash);
CREATE INDEX ON series (born);
CREATE INDEX ON series (died) WHERE died IS NOT NULL;

CREATE TABLE recordings (key bigint, hash bigint, born bigint, died bigint, id bytea, label bytea,
  tags bytea, channels bigint, clock bytea, incarnation bigint, generation bigint, checksum bigint);
CREATE INDEX ON recordings (key, hash);
CREATE INDEX ON recordings (born);
CREATE INDEX ON recordings (died) WHERE died IS NOT NULL;

CREATE TABLE pieces (key bigint, hash bigint, born bigint, generation bigint, start bigint,
  stop bigint, first bigint, fills bigint, channels bigint, time_before bigint, last_time bigint,
  checksum bigint, id bytea, points bytea, times bytea) WITH (toast_tuple_target = 8160);
ALTER TABLE pieces ALTER points SET STORAGE EXTERNAL, ALTER times SET STORAGE EXTERNAL;
CREATE INDEX ON pieces (generation, stop, first);
CREATE INDEX ON pieces (born);

CREATE TABLE receipts (key bigint, born bigint, token bytea, digest bigint, added bigint,
  extended bigint, replaced bigint, unchanged bigint, points bigint, checksum bigint);
CREATE INDEX ON receipts (key, token);
CREATE INDEX ON receipts (born);

CREATE TABLE nodes (address bytea PRIMARY KEY, shard bigint, shards bigint, ready bigint,
  memory_bytes bigint, budget_bytes bigint, applied_bytes bigint, lag_ms bigint,
  seen_at timestamptz);

ALTER TABLE format REPLICA IDENTITY FULL;
ALTER TABLE series REPLICA IDENTITY FULL;
ALTER TABLE recordings REPLICA IDENTITY FULL;
ALTER TABLE pieces REPLICA IDENTITY FULL;
ALTER TABLE receipts REPLICA IDENTITY FULL)";

// Each step leads from the format of its index to the next. A released step never changes.
constexpr std::array kSteps = {kFormatOne};

absl::StatusOr<int64_t> ReadFormat(Connection& connection) {
  WK_ASSIGN_OR_RETURN(const int64_t made,
                      connection.Integer("SELECT count(*) FROM pg_tables"
                                         " WHERE schemaname = 'warpkin' AND tablename = 'format'"));
  if (made == 0) return 0;
  return connection.Integer("SELECT version FROM format");
}

std::string HashRange(const char* column, ShardNumber shard) {
  return absl::Substitute("$0 >= $1 AND $0 < $2", column, shard.first_slot() * kHashesInSlot,
                          shard.end_slot() * kHashesInSlot);
}

}  // namespace

absl::Status Migrate(Connection& connection) {
  constexpr auto kNewest = static_cast<int64_t>(kSteps.size());
  WK_ASSIGN_OR_RETURN(int64_t format, ReadFormat(connection));
  if (format == kNewest) return absl::OkStatus();
  WK_RETURN_IF_ERROR(
      connection.RunScript(absl::Substitute("BEGIN; SET LOCAL idle_in_transaction_session_timeout"
                                            " = '5s'; SELECT pg_advisory_xact_lock($0, 0)",
                                            kSchemaLock)));
  WK_ASSIGN_OR_RETURN(format, ReadFormat(connection));
  if (format > kNewest) {
    return absl::FailedPreconditionError(absl::StrCat(
        "it is in format ", format, ", which only a newer Warpkin reads; this one reads ",
        "up to format ", kNewest));
  }
  // A user who was given the schema may lack the right to create one.
  WK_ASSIGN_OR_RETURN(const int64_t schemas, connection.Integer("SELECT count(*) FROM pg_namespace"
                                                                " WHERE nspname = 'warpkin'"));
  if (schemas == 0) WK_RETURN_IF_ERROR(connection.RunScript("CREATE SCHEMA warpkin"));
  for (; format < kNewest; ++format) WK_RETURN_IF_ERROR(connection.RunScript(kSteps.at(format)));
  WK_RETURN_IF_ERROR(connection.Run("UPDATE format SET version = $1", {kNewest}));
  return connection.Commit();
}

std::string ShardAt(int64_t key, ShardNumber shard, int64_t sequence) {
  return absl::Substitute("key = $0 AND $1 AND $2", key, HashRange("hash", shard),
                          AliveAt(sequence));
}

std::string ShardIn(int64_t key, ShardNumber shard, const char* column,
                    const std::vector<int64_t>& sequences) {
  return absl::Substitute("$0 = ANY('{$1}'::bigint[]) AND key + 0 = $2 AND $3", column,
                          absl::StrJoin(sequences, ","), key, HashRange("hash + 0", shard));
}

std::string AliveAt(int64_t sequence) {
  return absl::Substitute("born + 0 <= $0 AND (died IS NULL OR died + 0 > $0)", sequence);
}

// OFFSET keeps the planner from turning the look-ups into a join.
std::string ByIds(const std::string& table, const std::string& columns,
                  const std::string& condition) {
  return absl::StrCat(" unnest($2, $3) WITH ORDINALITY asked (its_hash, its_id, number),",
                      " LATERAL (SELECT ", columns, " FROM ", table,
                      " WHERE key = $1 AND hash = its_hash AND id = its_id AND ", condition,
                      " OFFSET 0) found ");
}

std::vector<int64_t> HashesOf(const std::vector<std::string_view>& ids) {
  std::vector<int64_t> hashes;
  hashes.reserve(ids.size());
  for (const std::string_view id : ids) hashes.push_back(HashOfId(id));
  return hashes;
}

}  // namespace warpkin::server::postgres
