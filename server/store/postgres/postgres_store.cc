#include "server/store/postgres/postgres_store.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <iterator>
#include <mutex>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "server/store/postgres/changes.h"
#include "server/store/postgres/heads.h"
#include "server/store/postgres/nodes.h"
#include "server/store/postgres/pool.h"
#include "server/store/postgres/purge.h"
#include "server/store/postgres/rows.h"
#include "server/store/postgres/schema.h"
#include "server/store/postgres/transaction.h"
#include "server/store/sqlite/scratch_folder.h"
#include "server/store/sqlite/sqlite_store.h"

namespace warpkin::server::postgres {
namespace {

// How long the database may be silent in a statement that reads a few rows, and in any other.
constexpr std::chrono::seconds kShortPatience{5};
constexpr std::chrono::seconds kLongPatience{600};

core::Interruption InterruptionOf(const std::function<bool()>& stop) {
  return [&stop] { return stop && stop() ? absl::CancelledError("stopped") : absl::OkStatus(); };
}

// Copies some slots at a time, so that the collection need not fit the memory.
absl::Status CopyCollection(Connection& snapshot, const CollectionHead& head, Transaction& to) {
  constexpr int64_t kBytesAtOnce = 32 << 20;
  const std::string& name = head.name;
  WK_RETURN_IF_ERROR(to.CreateCollection(name, head.kind, head.settings));
  const auto parts =
      static_cast<int>(std::min<int64_t>(kSlots, 1 + head.EstimateBytes() / kBytesAtOnce));
  for (int part = 0; part < parts; ++part) {
    WK_ASSIGN_OR_RETURN(const Changes some,
                        ReadChanges(snapshot, {name, {part, parts}, {}, head.version}));
    if (!some.series.empty()) WK_RETURN_IF_ERROR(to.PutSeries(name, some.series));
    for (const auto& recording : some.recordings)
      WK_RETURN_IF_ERROR(to.PutRecording(name, *recording));
  }
  return ReadReceipts(snapshot, name, "true", "",
                      [&](const AppendReceipt& receipt) { return to.PutReceipt(name, receipt); });
}

class PostgresStore final : public SharedStore {
 public:
  PostgresStore(const Address& address, const std::string& session_name)
      : quick_(address, session_name, 4, kShortPatience),
        readers_(address, session_name, 4, kLongPatience),
        writers_(address, session_name, 4, kLongPatience),
        presence_(address, session_name, 1, kShortPatience) {}

  absl::Status Load(const std::function<absl::Status(StoredCollection)>& take,
                    const std::function<bool()>& stop) override {
    WK_ASSIGN_OR_RETURN(const Pool::Lease snapshot, TakeSnapshot(InterruptionOf(stop)));
    WK_ASSIGN_OR_RETURN(const auto heads, postgres::ReadHeads(*snapshot));
    for (const CollectionHead& head : heads) {
      WK_ASSIGN_OR_RETURN(Changes all,
                          postgres::ReadChanges(*snapshot, {head.name, {}, {}, head.version}));
      WK_RETURN_IF_ERROR(take({head.name, head.kind, head.settings, std::move(all.series),
                               std::move(all.recordings), head.version.sequence}));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<std::string>> DropDamaged() override {
    return absl::FailedPreconditionError(
        "--drop-damaged is for a data folder; in a cluster, delete what a node reports as damaged");
  }

  absl::StatusOr<int64_t> Write(const Change& change, WriteSize /*size*/,
                                const Stop& stop) override {
    WK_ASSIGN_OR_RETURN(const auto transaction, Begin(stop));
    WK_RETURN_IF_ERROR(change(*transaction));
    return transaction->Commit();
  }

  absl::StatusOr<std::optional<AppendReceipt>> FindReceipt(std::string_view collection,
                                                           std::string_view token,
                                                           const Stop& stop) override {
    WK_ASSIGN_OR_RETURN(const Pool::Lease connection, quick_.Take(stop));
    std::optional<AppendReceipt> found;
    WK_RETURN_IF_ERROR(
        ReadReceipts(*connection, collection, "token = $2", token, [&](AppendReceipt receipt) {
          found = std::move(receipt);
          return absl::OkStatus();
        }));
    return found;
  }

  absl::Status Backup(const std::function<absl::Status(std::string_view)>& send,
                      const std::function<bool()>& stop) override {
    WK_ASSIGN_OR_RETURN(const ScratchFolder folder, ScratchFolder::Make());
    WK_ASSIGN_OR_RETURN(const std::unique_ptr<Store> copy, OpenSqliteStore(folder.path()));
    WK_RETURN_IF_ERROR(CopyAll(*copy, InterruptionOf(stop)));
    return copy->Backup(send, stop);
  }

  // As of the opening or the last purge, so that the metrics never wait for the database.
  int64_t DiskBytes() const override { return disk_bytes_; }

  absl::Status MeasureDisk(Connection& connection) {
    constexpr const char* kSum =
        "SELECT sum(pg_total_relation_size(oid))::bigint FROM pg_class"
        " WHERE relnamespace = 'warpkin'::regnamespace AND relkind = 'r'";
    WK_ASSIGN_OR_RETURN(disk_bytes_, connection.Integer(kSum));
    return absl::OkStatus();
  }

  absl::StatusOr<std::unique_ptr<SharedTransaction>> Begin(const Stop& stop) override {
    WK_ASSIGN_OR_RETURN(Pool::Lease connection, writers_.Take(stop));
    return BeginTransaction(std::move(connection));
  }

  absl::StatusOr<std::optional<CollectionHead>> ReadHead(const std::string& name,
                                                         const Stop& stop) override {
    WK_ASSIGN_OR_RETURN(const Pool::Lease connection, quick_.Take(stop));
    return postgres::ReadHead(*connection, name);
  }

  absl::StatusOr<std::vector<CollectionHead>> ReadHeads(const Stop& stop) override {
    WK_ASSIGN_OR_RETURN(const Pool::Lease connection, quick_.Take(stop));
    return postgres::ReadHeads(*connection);
  }

  absl::StatusOr<Changes> ReadChanges(const ChangesRequest& request, const Stop& stop) override {
    constexpr int64_t kBytesWorthHalving = 32 << 20;
    if (request.from) return ReadInOne(request, stop);
    WK_ASSIGN_OR_RETURN(const auto head, ReadHead(request.collection, stop));
    const bool large = head && head->EstimateBytes() / request.shard.count >= kBytesWorthHalving;
    return large ? ReadInHalves(request, stop) : ReadInOne(request, stop);
  }

  absl::StatusOr<std::unique_ptr<Presence>> Attend(const Stop& stop) override {
    WK_ASSIGN_OR_RETURN(Pool::Lease connection, presence_.Take(stop));
    const int64_t earlier = primary_.exchange(connection->server());
    for (Pool* pool : {&quick_, &readers_, &writers_}) {
      if (earlier != connection->server()) pool->Abandon(earlier);
    }
    return postgres::Attend(std::move(connection));
  }

  absl::StatusOr<std::vector<NodeEntry>> ReadNodes(const Stop& stop) override {
    WK_ASSIGN_OR_RETURN(const Pool::Lease connection, quick_.Take(stop));
    return postgres::ReadNodes(*connection);
  }

  absl::Status Announce(const NodeEntry& entry, const Stop& stop) override {
    WK_ASSIGN_OR_RETURN(const Pool::Lease connection, quick_.Take(stop));
    return WriteNode(*connection, entry);
  }

  absl::Status Leave(const std::string& address, const Stop& stop) override {
    WK_ASSIGN_OR_RETURN(const Pool::Lease connection, quick_.Take(stop));
    return connection->Run("DELETE FROM nodes WHERE address = $1", {address});
  }

  absl::Status Purge(std::chrono::seconds keep, const Stop& stop) override {
    for (Pool* pool : {&quick_, &readers_, &writers_}) pool->Shrink();
    WK_ASSIGN_OR_RETURN(const Pool::Lease connection, readers_.Take(stop));
    WK_RETURN_IF_ERROR(MeasureDisk(*connection));
    // Its statements grow with what was deleted, and nobody waits for them.
    connection->set_patience(std::chrono::hours(24));
    return postgres::Purge(*connection, keep);
  }

 private:
  absl::StatusOr<Pool::Lease> TakeSnapshot(const Stop& stop) {
    WK_ASSIGN_OR_RETURN(Pool::Lease connection, readers_.Take(stop));
    WK_RETURN_IF_ERROR(BeginSnapshot(*connection));
    return connection;
  }

  absl::StatusOr<Changes> ReadInOne(const ChangesRequest& request, const Stop& stop) {
    WK_ASSIGN_OR_RETURN(const Pool::Lease snapshot, TakeSnapshot(stop));
    return postgres::ReadChanges(*snapshot, request);
  }

  // Reads all of a shard through two sessions, since each is limited to one core at either end.
  // They need no common snapshot: a version is the same in all that have it.
  absl::StatusOr<Changes> ReadInHalves(const ChangesRequest& whole, const Stop& stop) {
    std::mutex admitting;
    const AdmitBytes admit = [&](size_t bytes) {
      const std::scoped_lock lock(admitting);
      return whole.admit ? whole.admit(bytes) : absl::OkStatus();
    };
    const auto read = [&](int half) {
      const ShardNumber part{2 * whole.shard.index + half, 2 * whole.shard.count};
      return ReadInOne(
          {.collection = whole.collection, .shard = part, .to = whole.to, .admit = admit}, stop);
    };
    auto reading = std::async(std::launch::async, read, 1);
    WK_ASSIGN_OR_RETURN(Changes all, read(0));
    WK_ASSIGN_OR_RETURN(Changes rest, reading.get());
    std::ranges::move(rest.series, std::back_inserter(all.series));
    std::ranges::move(rest.recordings, std::back_inserter(all.recordings));
    return all;
  }

  absl::Status CopyAll(Store& copy, const Stop& stop) {
    WK_ASSIGN_OR_RETURN(const Pool::Lease snapshot, TakeSnapshot(stop));
    WK_ASSIGN_OR_RETURN(const auto heads, postgres::ReadHeads(*snapshot));
    const auto fill = [&](Transaction& to) {
      for (const CollectionHead& head : heads)
        WK_RETURN_IF_ERROR(CopyCollection(*snapshot, head, to));
      return absl::OkStatus();
    };
    return copy.Write(fill, WriteSize::kLarge, stop).status();
  }

  // Apart, so that neither long reads nor writers that wait for a lock hold up the heads of reads.
  Pool quick_;
  Pool readers_;
  Pool writers_;
  Pool presence_;
  std::atomic<int64_t> primary_ = 0;  // The server that the last presence was with.
  std::atomic<int64_t> disk_bytes_ = 0;
};

absl::Status Prepare(const Address& address, const std::string& session_name,
                     PostgresStore& store) {
  WK_ASSIGN_OR_RETURN(const auto connection, Connection::Open(address, session_name));
  connection->set_patience(kLongPatience);
  WK_RETURN_IF_ERROR(Migrate(*connection));
  return store.MeasureDisk(*connection);
}

}  // namespace
}  // namespace warpkin::server::postgres

namespace warpkin::server {

absl::StatusOr<std::unique_ptr<SharedStore>> OpenPostgresStore(const std::string& address) {
  WK_ASSIGN_OR_RETURN(const auto parsed, postgres::Address::Parse(address));
  const std::string session_name = absl::StrCat("warpkin node ", absl::Hex(core::NewIncarnation()));
  auto store = std::make_unique<postgres::PostgresStore>(parsed, session_name);
  if (const absl::Status status = postgres::Prepare(parsed, session_name, *store); !status.ok()) {
    return absl::Status(status.code(), absl::StrCat(parsed.Describe(), ": ", status.message()));
  }
  return store;
}

}  // namespace warpkin::server
