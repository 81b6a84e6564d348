#include "server/store/postgres/nodes.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "common/status_macros.h"

namespace warpkin::server::postgres {
namespace {

constexpr double kLiveSeconds = 5;

constexpr char kNodesSql[] = R"(
SELECT address, shard, shards, ready, memory_bytes, budget_bytes, applied_bytes, lag_ms,
  (extract(epoch FROM clock_timestamp() - seen_at) * 1000)::bigint,
  (SELECT sum(bytes) FROM collections)::bigint
FROM nodes ORDER BY address)";

constexpr char kHeartbeatSql[] = R"(
INSERT INTO nodes VALUES ($1, $2, $3, $4, $5, $6, $7, $8, now())
ON CONFLICT (address) DO UPDATE SET shard = $2, shards = $3, ready = $4, memory_bytes = $5,
  budget_bytes = $6, applied_bytes = $7, lag_ms = $8, seen_at = now())";

// No timeout of PostgreSQL ends a session whose client is paused in the middle of a COPY. All
// sessions of a node have one name, so a node is stalled if none of them has stirred.
constexpr char kEndStalledSql[] = R"(
WITH sessions AS MATERIALIZED (
  SELECT pid, xact_start, wait_event_type,
    max(state_change) OVER (PARTITION BY application_name) AS stirred
  FROM pg_stat_activity
  WHERE datname = current_database() AND usename = session_user
    AND application_name LIKE 'warpkin node %')
SELECT count(pg_terminate_backend(pid)) FROM sessions
WHERE xact_start IS NOT NULL AND wait_event_type IN ('Client', 'Lock')
  AND stirred < now() - interval '5 seconds')";

NodeEntry NodeIn(const Row& row) {
  return {.address = std::string(row.Bytes(0)),
          .shard = {static_cast<int>(row.Integer(1)), static_cast<int>(row.Integer(2))},
          .ready = row.Integer(3) != 0,
          .memory_bytes = static_cast<size_t>(row.Integer(4)),
          .memory_budget_bytes = static_cast<size_t>(row.Integer(5)),
          .applied_bytes = row.Integer(6),
          .lag_seconds = static_cast<double>(row.Integer(7)) / 1e3,
          .silent_seconds = static_cast<double>(row.Integer(8)) / 1e3};
}

double Mebibytes(int64_t bytes) { return static_cast<double>(bytes) / (1 << 20); }

// A live node, and what a write asks of it.
struct Demand {
  bool Covers(int slot) const { return slot >= shard.first_slot() && slot < shard.end_slot(); }
  bool Fits() const { return growth <= 0 || used + growth <= budget; }

  ShardNumber shard;
  int64_t budget = 0;
  int64_t used = 0;
  int64_t growth = 0;
};

absl::Status NoRoom(const Demand& demand) {
  return absl::ResourceExhaustedError(absl::StrFormat(
      "no node of shard %s has room for %.1f MiB more: data takes %.1f MiB of a memory budget of "
      "%.1f MiB. Delete data, raise --memory-budget, or use more shards",
      demand.shard.ToString(), std::max(Mebibytes(demand.growth), 0.1), Mebibytes(demand.used),
      Mebibytes(demand.budget)));
}

class PostgresPresence final : public Presence {
 public:
  explicit PostgresPresence(Pool::Lease connection) : connection_(std::move(connection)) {}

  absl::StatusOr<std::vector<std::string>> AwaitCommits(
      std::chrono::milliseconds timeout) override {
    WK_ASSIGN_OR_RETURN(auto names, connection_->AwaitNotifications(timeout));
    for (std::string& name : names) name = absl::HexStringToBytes(name);
    return names;
  }

  absl::StatusOr<std::vector<NodeEntry>> Heartbeat(const NodeEntry& entry) override {
    if (!entry.address.empty()) WK_RETURN_IF_ERROR(WriteNode(*connection_, entry));
    // A user may be denied this, and must then rely on the timeouts.
    connection_->Run(kEndStalledSql, {}).IgnoreError();
    return ReadNodes(*connection_);
  }

  absl::StatusOr<std::vector<CollectionHead>> ReadVersions() override {
    std::vector<CollectionHead> heads;
    const auto take = [&](const Row& row) {
      heads.push_back(
          {std::string(row.Bytes(0)), {row.Integer(1), row.Integer(2), row.Integer(3)}});
      return absl::OkStatus();
    };
    WK_RETURN_IF_ERROR(
        connection_->Query("SELECT name, key, sequence, token FROM collections", {}, take));
    return heads;
  }

 private:
  Pool::Lease connection_;
};

}  // namespace

absl::StatusOr<std::vector<NodeEntry>> ReadNodes(Connection& connection) {
  std::vector<NodeEntry> nodes;
  WK_RETURN_IF_ERROR(connection.Query(kNodesSql, {}, [&](const Row& row) {
    nodes.push_back(NodeIn(row));
    return absl::OkStatus();
  }));
  return nodes;
}

absl::Status WriteNode(Connection& connection, const NodeEntry& entry) {
  return connection.Run(
      kHeartbeatSql,
      {entry.address, entry.shard.index, entry.shard.count, int64_t{entry.ready},
       static_cast<int64_t>(entry.memory_bytes), static_cast<int64_t>(entry.memory_budget_bytes),
       entry.applied_bytes, static_cast<int64_t>(entry.lag_seconds * 1e3)});
}

absl::Status RequireRoom(Connection& connection, const std::map<int, int64_t>& growth) {
  const auto grows = [](const auto& slot) { return slot.second > 0; };
  if (std::ranges::none_of(growth, grows)) return absl::OkStatus();
  std::vector<Demand> demands;
  WK_RETURN_IF_ERROR(connection.Query(kNodesSql, {}, [&](const Row& row) {
    const NodeEntry node = NodeIn(row);
    if (node.silent_seconds > kLiveSeconds) return absl::OkStatus();
    // It also needs its part of the writes that it had not applied when it last spoke.
    const int64_t unapplied = (row.Integer(9) - node.applied_bytes) / node.shard.count;
    Demand demand{node.shard, static_cast<int64_t>(node.memory_budget_bytes),
                  std::max<int64_t>(0, static_cast<int64_t>(node.memory_bytes) + unapplied)};
    for (const auto& [slot, bytes] : growth) demand.growth += demand.Covers(slot) ? bytes : 0;
    demands.push_back(demand);
    return absl::OkStatus();
  }));
  std::ranges::partition(demands, &Demand::Fits);
  for (const auto& slot : growth) {
    const auto covers = [&](const Demand& demand) { return demand.Covers(slot.first); };
    const auto best = std::ranges::find_if(demands, covers);
    if (grows(slot) && best != demands.end() && !best->Fits()) return NoRoom(*best);
  }
  return absl::OkStatus();
}

// Nothing that this connection writes is worth waiting for a disk or a standby.
absl::StatusOr<std::unique_ptr<Presence>> Attend(Pool::Lease connection) {
  WK_RETURN_IF_ERROR(
      connection->RunScript(absl::StrCat("SET synchronous_commit = off; LISTEN ", kChannel)));
  return std::make_unique<PostgresPresence>(std::move(connection));
}

}  // namespace warpkin::server::postgres
