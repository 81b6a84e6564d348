#include "server/store/postgres/purge.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "common/status_macros.h"
#include "server/store/postgres/pieces.h"
#include "server/store/postgres/schema.h"
#include "server/store/store.h"

namespace warpkin::server::postgres {
namespace {

// Small pieces are merged once a recording has this many near its end.
constexpr int64_t kPiecesToMerge = 32;
constexpr int64_t kSmallPieceValues = 256;
constexpr size_t kMergesAtOnce = 256;

// The *horizon* of each collection with work: the last commit that is old enough, whose version
// becomes the oldest that can be read. A node that is behind, or paused, holds it back.
constexpr char kHorizonsSql[] = R"(
SELECT key, max(sequence) FROM commits
WHERE NOT purged AND made_at <= least(now(),
  (SELECT min(seen_at - lag_ms * interval '1 ms') FROM nodes)) - $1 * interval '1 s'
GROUP BY key)";

// These take a collection's key, and the numbers of its commits up to the horizon.
constexpr char kDeadSeriesSql[] = "DELETE FROM series WHERE died = ANY($2) AND key + 0 = $1";
constexpr char kDeadRecordingsSql[] = R"(
WITH dead AS (
  DELETE FROM recordings WHERE died = ANY($2) AND key + 0 = $1 RETURNING hash, generation)
DELETE FROM pieces WHERE generation = ANY(ARRAY(
  SELECT generation FROM dead WHERE NOT EXISTS (
    SELECT FROM recordings WHERE key = $1 AND hash = dead.hash AND generation = dead.generation
      AND (died IS NULL OR died + 0 <> ALL($2)) OFFSET 0))))";
// The piece that ends at `first` stays, since it may be the last.
constexpr char kExpiredSql[] = R"(
DELETE FROM pieces WHERE ctid = ANY(ARRAY(
  SELECT expired.ctid
  FROM (SELECT generation AS its, max(first) AS held FROM pieces
        WHERE born = ANY($2) AND key + 0 = $1 GROUP BY generation) changed,
    LATERAL (SELECT ctid FROM pieces WHERE generation = its AND stop < held OFFSET 0) expired)))";
// With the horizon, kPiecesToMerge and kSmallPieceValues.
constexpr char kToMergeSql[] = R"(
SELECT its, since
FROM (SELECT generation AS its, min(start) - $4 * $5 AS since FROM pieces
      WHERE born = ANY($2) AND key + 0 = $1 AND fills = 0 GROUP BY generation) changed
WHERE $4 <= (SELECT count(*) FROM pieces WHERE generation = its AND stop > since
             AND born + 0 <= $3 AND fills = 0 AND (stop - start) * channels < $5))";

constexpr char kForgetCommitsSql[] = R"(
WITH forgotten AS (DELETE FROM commits WHERE key = $1 AND sequence < $2)
UPDATE commits SET purged = true WHERE key = $1 AND sequence = $2)";

// Each deletes some rows of a dropped collection, and counts them.
constexpr char kSomeDroppedSql[] = R"(
WITH gone AS (DELETE FROM $0 WHERE ctid = ANY(ARRAY(
  SELECT ctid FROM $0 WHERE key = $$1 LIMIT 100000)) RETURNING $1)$2
SELECT count(*) FROM gone)";
constexpr char kWithTheirPieces[] =
    ", theirs AS (DELETE FROM pieces WHERE generation = ANY(ARRAY(SELECT generation FROM gone)))";

// Says whether this node may purge until the transaction ends.
absl::StatusOr<bool> BeginStep(Connection& connection) {
  WK_RETURN_IF_ERROR(connection.RunScript("BEGIN"));
  WK_ASSIGN_OR_RETURN(
      const int64_t locked,
      connection.Integer("SELECT pg_try_advisory_xact_lock($1::int, 0)::int::bigint",
                         {kPurgeLock}));
  return locked != 0;
}

// Deletes a recording's small pieces, and adds one to `merged` for each run of them.
absl::Status TakeSmallPieces(Connection& connection, const VersionId& horizon, int64_t generation,
                             int64_t since, std::vector<NewPieces>& merged) {
  static const std::string sql = absl::StrCat(
      "WITH small AS (DELETE FROM pieces WHERE generation = $1 AND stop > $2 AND born + 0 <= $3"
      " AND fills = 0 AND (stop - start) * channels < $4 RETURNING *) SELECT ",
      kPieceColumns, " FROM small ORDER BY stop, start");
  const auto join = [&](const Row& row) -> absl::Status {
    WK_ASSIGN_OR_RETURN(const Piece piece, Piece::In(row));
    const int64_t start = piece.range.start;
    const core::Clock clock =
        std::isfinite(piece.last_time) ? core::Clock::kNumbers : core::Clock::kNone;
    if (merged.empty() || merged.back().generation != generation ||
        merged.back().range.end != start || merged.back().recording.clock() != clock) {
      const core::Recording empty({std::string(piece.id)}, piece.channels, clock,
                                  {.first = start, .expired_time = piece.time_before});
      merged.push_back({empty, horizon, generation, {start, start}});
    }
    NewPieces& run = merged.back();
    run.range.end = piece.range.end;
    run.first = std::max(run.first, piece.first);
    return piece.AppendTo(run.recording);
  };
  return connection.Query(sql, {generation, since, horizon.sequence, kSmallPieceValues}, join);
}

absl::Status Merge(Connection& connection, const VersionId& horizon,
                   const std::vector<int64_t>& sequences) {
  std::vector<std::pair<int64_t, int64_t>> wanted;
  const auto note = [&](const Row& row) {
    wanted.emplace_back(row.Integer(0), row.Integer(1));
    return absl::OkStatus();
  };
  WK_RETURN_IF_ERROR(connection.Query(
      kToMergeSql, {horizon.key, sequences, horizon.sequence, kPiecesToMerge, kSmallPieceValues},
      note));
  std::vector<NewPieces> merged;
  for (const auto& [generation, since] : wanted) {
    WK_RETURN_IF_ERROR(TakeSmallPieces(connection, horizon, generation, since, merged));
    if (merged.size() < kMergesAtOnce) continue;
    WK_RETURN_IF_ERROR(WritePieces(connection, std::exchange(merged, {})));
  }
  return WritePieces(connection, std::move(merged));
}

absl::Status PurgeUpTo(Connection& connection, const VersionId& horizon) {
  WK_ASSIGN_OR_RETURN(
      const std::vector<int64_t> sequences,
      connection.Integers("SELECT sequence FROM commits WHERE key = $1 AND sequence <= $2"
                          " AND NOT purged",
                          {horizon.key, horizon.sequence}));
  if (sequences.empty()) return absl::OkStatus();  // Another node was quicker.
  for (const char* sql : {kDeadSeriesSql, kDeadRecordingsSql, kExpiredSql}) {
    WK_RETURN_IF_ERROR(connection.Run(sql, {horizon.key, sequences}));
  }
  WK_RETURN_IF_ERROR(Merge(connection, horizon, sequences));
  return connection.Run(kForgetCommitsSql, {horizon.key, horizon.sequence});
}

// Says whether any rows were left.
absl::StatusOr<bool> PurgeSomeDropped(Connection& connection) {
  WK_ASSIGN_OR_RETURN(const int64_t key, connection.Integer("SELECT min(key) FROM dropped"));
  if (key == 0) return false;
  for (const std::string& sql :
       {absl::Substitute(kSomeDroppedSql, "commits", "key", ""),
        absl::Substitute(kSomeDroppedSql, "series", "key", ""),
        absl::Substitute(kSomeDroppedSql, "receipts", "key", ""),
        absl::Substitute(kSomeDroppedSql, "recordings", "generation", kWithTheirPieces)}) {
    WK_ASSIGN_OR_RETURN(const int64_t deleted, connection.Integer(sql, {key}));
    if (deleted > 0) return true;
  }
  WK_RETURN_IF_ERROR(connection.Run("DELETE FROM dropped WHERE key = $1", {key}));
  return true;
}

}  // namespace

absl::Status Purge(Connection& connection, std::chrono::seconds keep) {
  WK_ASSIGN_OR_RETURN(bool allowed, BeginStep(connection));
  if (!allowed) return absl::OkStatus();
  WK_RETURN_IF_ERROR(
      connection.RunScript("DELETE FROM nodes WHERE seen_at < now() - interval '10 minutes'"));
  // Twice the promised age, since writes that fail also use numbers.
  WK_RETURN_IF_ERROR(
      connection.Run("DELETE FROM receipts WHERE born < (SELECT last_value - $1 FROM sequence)",
                     {2 * kWritesToKeepReceipt}));
  std::vector<VersionId> horizons;
  WK_RETURN_IF_ERROR(connection.Query(kHorizonsSql, {keep.count()}, [&](const Row& row) {
    horizons.push_back({row.Integer(0), row.Integer(1)});
    return absl::OkStatus();
  }));
  for (bool more = true; more;) {
    WK_RETURN_IF_ERROR(connection.Commit());
    WK_ASSIGN_OR_RETURN(allowed, BeginStep(connection));
    if (!allowed) return absl::OkStatus();
    if (horizons.empty()) {
      WK_ASSIGN_OR_RETURN(more, PurgeSomeDropped(connection));
    } else {
      WK_RETURN_IF_ERROR(PurgeUpTo(connection, horizons.back()));
      horizons.pop_back();
    }
  }
  return absl::OkStatus();
}

}  // namespace warpkin::server::postgres
