#include "server/store/postgres/transaction.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "core/series/validate.h"
#include "server/store/postgres/heads.h"
#include "server/store/postgres/locked_collection.h"
#include "server/store/postgres/nodes.h"
#include "server/store/postgres/schema.h"

namespace warpkin::server::postgres {
namespace {

using Kind = CollectionKind;

class PostgresTransaction final : public SharedTransaction {
 public:
  explicit PostgresTransaction(Pool::Lease connection) : connection_(std::move(connection)) {}

  absl::Status CreateCollection(std::string_view name, Kind kind,
                                const core::Settings& settings) override {
    WK_ASSIGN_OR_RETURN(Name * locked, Lock(name));
    if (locked->collection) {
      return absl::AlreadyExistsError("collection " + core::Quoted(name) + " exists");
    }
    const CollectionHead head{std::string(name), {.key = core::NewIncarnation()}, kind};
    locked->collection.emplace(*connection_, head, locked->sequence).ChangeSettings(settings);
    return absl::OkStatus();
  }

  // Its rows are left to the purge.
  absl::Status DropCollection(std::string_view name) override {
    WK_ASSIGN_OR_RETURN(LockedCollection * collection, Open(name));
    WK_RETURN_IF_ERROR(connection_->Run(
        "WITH gone AS (DELETE FROM collections WHERE name = $1) INSERT INTO dropped VALUES ($2)",
        {name, collection->head().version.key}));
    Name& locked = names_.find(name)->second;
    locked.collection.reset();
    locked.changed = true;
    return absl::OkStatus();
  }

  absl::Status ChangeSettings(std::string_view name, const core::Settings& settings) override {
    WK_ASSIGN_OR_RETURN(LockedCollection * collection, Find(name));
    collection->ChangeSettings(settings);
    return absl::OkStatus();
  }

  absl::Status PutSeries(std::string_view name, std::span<const core::SeriesPtr> series) override {
    WK_ASSIGN_OR_RETURN(LockedCollection * collection, Find(name, Kind::kSeries));
    collection->Put(series);
    return absl::OkStatus();
  }

  absl::Status PutRecording(std::string_view name, const core::Recording& recording) override {
    WK_ASSIGN_OR_RETURN(LockedCollection * collection, Find(name, Kind::kRecordings));
    collection->Put(recording);
    return absl::OkStatus();
  }

  absl::Status DeleteSeries(std::string_view name, std::span<const std::string> ids) override {
    WK_ASSIGN_OR_RETURN(LockedCollection * collection, Open(name, Kind::kSeries));
    return collection->Delete({ids.begin(), ids.end()});
  }

  absl::Status DeleteRecordings(std::string_view name, std::span<const std::string> ids) override {
    WK_ASSIGN_OR_RETURN(LockedCollection * collection, Open(name, Kind::kRecordings));
    return collection->Delete({ids.begin(), ids.end()});
  }

  absl::Status Relabel(std::string_view name, std::span<const core::Metadata> entries) override {
    WK_ASSIGN_OR_RETURN(LockedCollection * collection, Open(name));
    return collection->Relabel(entries);
  }

  absl::Status ChangeRecordings(std::string_view name,
                                std::span<const RecordingChange> changes) override {
    WK_ASSIGN_OR_RETURN(LockedCollection * collection, Open(name, Kind::kRecordings));
    return collection->ChangeRecordings(changes);
  }

  absl::Status PutReceipt(std::string_view name, const AppendReceipt& receipt) override {
    WK_ASSIGN_OR_RETURN(LockedCollection * collection, Find(name, Kind::kRecordings));
    return collection->PutReceipt(receipt);
  }

  absl::StatusOr<std::optional<CollectionHead>> Head(std::string_view name) override {
    WK_ASSIGN_OR_RETURN(Name * locked, Lock(name));
    if (!locked->collection) return std::nullopt;
    WK_RETURN_IF_ERROR(locked->collection->Flush());
    return locked->collection->head();
  }

  absl::Status ReadSeries(std::string_view name, const std::vector<std::string_view>& ids,
                          absl::FunctionRef<absl::Status(size_t, core::SeriesPtr)> take) override {
    WK_ASSIGN_OR_RETURN(LockedCollection * collection, Open(name, Kind::kSeries));
    return collection->ReadSeries(ids, take);
  }

  absl::StatusOr<std::vector<core::RecordingPtr>> ReadEnds(std::string_view name,
                                                           std::span<const Touch> touches,
                                                           const AdmitBytes& admit) override {
    WK_ASSIGN_OR_RETURN(LockedCollection * collection, Open(name, Kind::kRecordings));
    return collection->ReadEnds(touches, admit);
  }

  absl::Status Scan(std::string_view name, const std::vector<std::string_view>& ids,
                    absl::FunctionRef<absl::Status(core::Metadata)> take) override {
    WK_ASSIGN_OR_RETURN(LockedCollection * collection, Open(name));
    return collection->Scan(ids, take);
  }

  // Notifications follow the commit: within it they would make all commits take turns.
  absl::StatusOr<int64_t> Commit() override {
    int64_t sequence = kNoCommit;
    std::string notify;
    for (auto& [name, locked] : names_) {
      if (locked.collection) {
        WK_ASSIGN_OR_RETURN(locked.changed, locked.collection->Finish());
      }
      if (!locked.changed) continue;
      sequence = std::max(sequence, locked.sequence);
      absl::StrAppend(&notify, "NOTIFY ", kChannel, ", '", absl::BytesToHexString(name), "';");
    }
    WK_RETURN_IF_ERROR(connection_->Commit(notify));
    return sequence;
  }

 private:
  struct Name {
    int64_t sequence = 0;  // Of this commit, if it changes the collection.
    std::optional<LockedCollection> collection;
    bool changed = false;
  };

  // The lock is on the name, since the collection may not exist yet.
  absl::StatusOr<Name*> Lock(std::string_view name) {
    if (const auto found = names_.find(name); found != names_.end()) return &found->second;
    WK_ASSIGN_OR_RETURN(
        const int64_t sequence,
        connection_->Integer(
            "SELECT nextval('sequence') FROM pg_advisory_xact_lock($1::int, $2::int)",
            {kWriterLock, HashOfId(name) >> 31}));
    WK_ASSIGN_OR_RETURN(std::optional<CollectionHead> head, ReadHead(*connection_, name));
    Name& locked = names_[std::string(name)];
    // A copy of the database by logical replication has the rows, but counts from 1 again.
    locked.sequence = std::max(sequence, head ? head->version.sequence + 1 : 0);
    if (head) locked.collection.emplace(*connection_, *std::move(head), locked.sequence);
    return &locked;
  }

  absl::StatusOr<LockedCollection*> Find(std::string_view name, std::optional<Kind> kind = {}) {
    WK_ASSIGN_OR_RETURN(Name * locked, Lock(name));
    if (!locked->collection)
      return absl::NotFoundError("there is no collection " + core::Quoted(name));
    if (!kind || locked->collection->head().kind == *kind) return &*locked->collection;
    return absl::FailedPreconditionError(
        absl::StrCat("collection ", core::Quoted(name), " holds no ", TableOf(*kind)));
  }

  // Find, for all but a put.
  absl::StatusOr<LockedCollection*> Open(std::string_view name, std::optional<Kind> kind = {}) {
    WK_ASSIGN_OR_RETURN(LockedCollection * collection, Find(name, kind));
    WK_RETURN_IF_ERROR(collection->Flush());
    return collection;
  }

  Pool::Lease connection_;
  std::map<std::string, Name, std::less<>> names_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<SharedTransaction>> BeginTransaction(Pool::Lease connection) {
  WK_RETURN_IF_ERROR(connection->RunScript("BEGIN"));
  return std::make_unique<PostgresTransaction>(std::move(connection));
}

}  // namespace warpkin::server::postgres
