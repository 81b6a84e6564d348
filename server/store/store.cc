#include "server/store/store.h"

#include <algorithm>
#include <fstream>
#include <future>
#include <mutex>
#include <optional>
#include <system_error>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/status_macros.h"
#include "server/store/commit_counter.h"
#include "server/store/database.h"
#include "server/store/folder.h"
#include "server/store/format.h"
#include "server/store/load.h"
#include "server/store/receipts.h"
#include "server/store/upgrade.h"
#include "server/store/write_behind.h"

namespace warpkin::server {
namespace {

constexpr int kPagesInMebibyte = (1 << 20) / kPageBytes;
constexpr int kLogPagesToCopy = 16 * kPagesInMebibyte;
constexpr int kLogPagesToTruncate = 64 * kPagesInMebibyte;
constexpr int kFreePagesToKeep = kPagesInMebibyte;
constexpr size_t kBackupPieceBytes = 1 << 20;
constexpr size_t kDamagedToName = 20;

absl::Status InFolder(const std::filesystem::path& folder, const absl::Status& status) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat("data folder ", folder.string(), ": ", status.message())};
}

absl::Status DamageReport(std::vector<std::string> damaged) {
  if (damaged.size() > kDamagedToName) {
    damaged[kDamagedToName] = absl::StrCat(damaged.size() - kDamagedToName, " more");
    damaged.resize(kDamagedToName + 1);
  }
  return absl::DataLossError(
      absl::StrCat("damaged on disk: ", absl::StrJoin(damaged, ", "),
                   ". Restore a backup, or start once with --drop-damaged to go on without them"));
}

absl::Status LoadAll(Database& database,
                     const std::function<absl::Status(StoredCollection)>& take) {
  WK_ASSIGN_OR_RETURN(const auto collections, ReadCollections(database));
  std::vector<std::string> damaged;
  for (const CollectionRow& collection : collections) {
    WK_ASSIGN_OR_RETURN(Contents contents,
                        ReadContents(database, collection, Receipts::kOnlyCheck));
    damaged.insert(damaged.end(), contents.damaged.begin(), contents.damaged.end());
    if (damaged.empty()) WK_RETURN_IF_ERROR(take(std::move(contents.intact)));
  }
  return damaged.empty() ? absl::OkStatus() : DamageReport(std::move(damaged));
}

absl::StatusOr<std::unique_ptr<Database>> OpenReader(const Folder& folder,
                                                     const std::function<bool()>& stop) {
  WK_ASSIGN_OR_RETURN(auto reader, Database::Open(folder.store_file(), Database::Mode::kRead));
  WK_RETURN_IF_ERROR(reader->RunScript(
      "PRAGMA synchronous = OFF; PRAGMA temp_store = MEMORY; PRAGMA cell_size_check = ON"));
  reader->StopWhen(stop);
  return reader;
}

// Deleting only the bad rows would fail where the damage is in an id, which the index repeats.
absl::Status Rewrite(Transaction& transaction, const Contents& contents) {
  const StoredCollection& collection = contents.intact;
  const std::string& name = collection.name;
  WK_RETURN_IF_ERROR(transaction.DropCollection(name));
  WK_RETURN_IF_ERROR(transaction.CreateCollection(name, collection.kind, collection.settings));
  if (collection.kind == StoredKind::kSeries) return transaction.PutSeries(name, collection.series);
  for (const core::RecordingPtr& recording : collection.recordings) {
    WK_RETURN_IF_ERROR(transaction.PutRecording(name, *recording));
  }
  for (const AppendReceipt& receipt : contents.receipts) {
    WK_RETURN_IF_ERROR(transaction.PutReceipt(name, receipt));
  }
  return absl::OkStatus();
}

// Pages move to the front of the file through the log, so the steps shrink to fit a full disk.
absl::Status ReturnFreePages(Database& database, int64_t free_pages) {
  WK_RETURN_IF_ERROR(database.Checkpoint(/*truncate=*/true));
  for (int64_t step = free_pages; free_pages > 0 && step > 0;) {
    const absl::Status moved = database.Compact(step);
    if (absl::IsResourceExhausted(moved)) {
      step /= 4;
    } else {
      WK_RETURN_IF_ERROR(moved);
      free_pages -= step;
    }
    WK_RETURN_IF_ERROR(database.Checkpoint(/*truncate=*/true));
  }
  return absl::OkStatus();
}

// Keeps the log short and gives free pages back to the file system.
absl::Status Tidy(Database& database) {
  WK_ASSIGN_OR_RETURN(const int64_t free_pages, database.Integer("PRAGMA freelist_count"));
  if (free_pages > kFreePagesToKeep) return ReturnFreePages(database, free_pages);
  if (database.log_pages() < kLogPagesToCopy) return absl::OkStatus();
  return database.Checkpoint(/*truncate=*/database.log_pages() >= kLogPagesToTruncate);
}

absl::Status StageBackup(const Folder& folder, const std::function<bool()>& stop) {
  std::error_code unknown;  // Then the space counts as unlimited.
  const auto needed = static_cast<uintmax_t>(FileBytes(folder.store_file()));
  if (std::filesystem::space(folder.path(), unknown).available < needed) {
    return absl::ResourceExhaustedError(absl::StrCat("a backup needs ", (needed >> 20) + 1,
                                                     " MiB free on the disk of the data folder"));
  }
  WK_ASSIGN_OR_RETURN(const auto reader, OpenReader(folder, stop));
  return reader->Run("VACUUM INTO ?", {folder.staging_file().native()});
}

}  // namespace

struct Store::State {
  explicit State(Folder locked) : folder(std::move(locked)), tally(folder.tally_file()) {}

  // Without a log the tally has nothing to guard, and would only refuse a restored backup.
  ~State() {
    if (!database || lost_commits > 0) return;
    database.reset();
    if (FileBytes(folder.log_file()) == 0) std::remove(folder.tally_file().c_str());
  }

  absl::Status Open() {
    WK_ASSIGN_OR_RETURN(std::unique_ptr<Database> opened, folder.OpenStore());
    WK_ASSIGN_OR_RETURN(const int64_t stored, ReadCommitCount(*opened));
    commits = std::max(stored, tally.found());
    lost_commits = commits - stored;
    if (lost_commits == 0) {
      // A killed server may have left a commit unsynced. It must not be served and then lost.
      // A checkpoint syncs the log first, so it has done that even if it finds the disk full.
      const absl::Status synced = opened->Checkpoint(/*truncate=*/true);
      if (!synced.ok() && !absl::IsResourceExhausted(synced)) return synced;
      opened->KeepLogOnClose(false);
    }
    database = std::move(opened);
    write_behind.emplace(folder.store_file());
    return absl::OkStatus();
  }

  absl::Status RequireSoundDisk() const {
    const absl::Status& fault = database->disk_fault();
    if (fault.ok()) return fault;
    return absl::UnavailableError(absl::StrCat(
        "writes are off until the server restarts, because earlier ", fault.message()));
  }

  absl::Status Commit(const std::function<absl::Status(Transaction&)>& change) {
    WK_RETURN_IF_ERROR(database->disk_fault());
    const absl::Cleanup finish = [&] {
      database->Rollback();
      if (!database->logged() && database->disk_fault().ok()) database->UseLog(true).IgnoreError();
    };
    WK_RETURN_IF_ERROR(database->Begin());
    Transaction transaction(*database, commits + 1);
    WK_RETURN_IF_ERROR(change(transaction));
    if (!database->ChangedRows() && lost_commits == 0) return database->Commit();  // No sync.
    WK_RETURN_IF_ERROR(WriteCommitCount(*database, commits + 1));
    WK_RETURN_IF_ERROR(database->Commit());
    tally.Note(++commits);
    return absl::OkStatus();
  }

  absl::Status CommitLarge(const std::function<absl::Status(Transaction&)>& change) {
    const std::unique_lock no_reader(reader_mutex, std::try_to_lock);
    if (!no_reader) return Commit(change);
    // Either way is durable, so a switch may fail. The next commit learns of a fault of the disk.
    database->UseLog(false).IgnoreError();
    const std::jthread writing = write_behind->Start();
    return Commit(change);
  }

  std::string LostWrites() const {
    return absl::StrCat("the last ", lost_commits, " of the acknowledged writes, which were in ",
                        folder.log_file().filename().string());
  }

  Folder folder;
  CommitCounter tally;
  std::optional<WriteBehind> write_behind;
  std::unique_ptr<Database> database;
  int64_t commits = 0;
  int64_t lost_commits = 0;
  std::mutex database_mutex;
  std::mutex backup_mutex;
  std::mutex reader_mutex;  // Held by a backup while it reads, or by a write that bypasses the log.
};

Store::Store(std::unique_ptr<State> state) : state_(std::move(state)) {}

Store::~Store() = default;

absl::StatusOr<std::unique_ptr<Store>> Store::Open(const std::filesystem::path& folder) {
  absl::StatusOr<Folder> locked = Folder::Lock(folder);
  if (!locked.ok()) return InFolder(folder, locked.status());
  auto state = std::make_unique<State>(*std::move(locked));
  WK_RETURN_IF_ERROR(InFolder(folder, state->Open()));
  std::unique_ptr<Store> store(new Store(std::move(state)));
  // A write would cover up the loss, so then the upgrade is left to DropDamaged.
  if (store->state_->lost_commits > 0) return store;
  const auto upgrade = [&](Transaction& transaction) { return Upgrade(transaction.database_); };
  const absl::StatusOr<bool> needed = NeedsUpgrade(*store->state_->database);
  WK_RETURN_IF_ERROR(
      InFolder(folder, needed.value_or(false) ? store->Write(upgrade) : needed.status()));
  return store;
}

absl::Status Store::Load(const std::function<absl::Status(StoredCollection)>& take,
                         const std::function<bool()>& stop) {
  const std::scoped_lock lock(state_->database_mutex);
  Database& database = *state_->database;
  if (state_->lost_commits > 0) {
    return InFolder(state_->folder.path(), DamageReport({state_->LostWrites()}));
  }
  std::future<absl::Status> structure = std::async(std::launch::async, [&] {
    WK_ASSIGN_OR_RETURN(const auto reader, OpenReader(state_->folder, stop));
    return CheckStructure(*reader, Indexes::kCheck);
  });
  database.StopWhen(stop);
  const absl::Cleanup forget_stop = [&] { database.StopWhen(nullptr); };
  absl::Status status = LoadAll(database, take);
  status.Update(structure.get());
  return InFolder(state_->folder.path(), status);
}

absl::StatusOr<std::vector<std::string>> Store::DropDamaged() {
  Database& database = *state_->database;
  std::vector<std::string> dropped;
  const absl::Status status = Write([&](Transaction& transaction) -> absl::Status {
    // With broken links between pages, nobody can say what a rewrite would lose.
    WK_RETURN_IF_ERROR(CheckStructure(database, Indexes::kSkip));
    WK_RETURN_IF_ERROR(Upgrade(database));
    WK_ASSIGN_OR_RETURN(const auto collections, ReadCollections(database));
    for (const CollectionRow& collection : collections) {
      WK_ASSIGN_OR_RETURN(const Contents contents,
                          ReadContents(database, collection, Receipts::kKeep));
      if (contents.damaged.empty()) continue;
      dropped.insert(dropped.end(), contents.damaged.begin(), contents.damaged.end());
      WK_RETURN_IF_ERROR(Rewrite(transaction, contents));
    }
    return CheckStructure(database, Indexes::kCheck);
  });
  if (!status.ok()) return InFolder(state_->folder.path(), status);
  if (state_->lost_commits > 0) dropped.push_back(state_->LostWrites());
  state_->lost_commits = 0;
  database.KeepLogOnClose(!database.disk_fault().ok());
  return dropped;
}

absl::Status Store::Write(const std::function<absl::Status(Transaction&)>& change, WriteSize size) {
  const std::scoped_lock lock(state_->database_mutex);
  Database& database = *state_->database;
  WK_RETURN_IF_ERROR(state_->RequireSoundDisk());
  absl::Status status =
      size == WriteSize::kLarge ? state_->CommitLarge(change) : state_->Commit(change);
  if (status.ok()) {
    // The write stands whatever happens here, and the next one learns of a fault.
    if (database.disk_fault().ok()) Tidy(database).IgnoreError();
  } else if (absl::IsResourceExhausted(status) || !database.disk_fault().ok()) {
    // Frees the space that the write took, and keeps a restart from finding it in the log.
    database.Checkpoint(/*truncate=*/true).IgnoreError();
  }
  // After a failed sync the main file may lack pages that were copied to it.
  if (!database.disk_fault().ok()) database.KeepLogOnClose(true);
  return status;
}

absl::StatusOr<std::optional<AppendReceipt>> Store::FindReceipt(std::string_view collection,
                                                                std::string_view token) {
  const std::scoped_lock lock(state_->database_mutex);
  // After a fault, nobody can say whether a receipt that is found will last.
  WK_RETURN_IF_ERROR(state_->RequireSoundDisk());
  const absl::StatusOr<CollectionRow> row =
      FindCollectionRow(*state_->database, collection, StoredKind::kRecordings);
  if (absl::IsNotFound(row.status())) return std::nullopt;
  WK_RETURN_IF_ERROR(row.status());
  return ReadReceipt(*state_->database, *row, token);
}

absl::Status Store::Backup(const std::function<absl::Status(std::string_view)>& send,
                           const std::function<bool()>& stop) {
  const std::unique_lock lock(state_->backup_mutex, std::try_to_lock);
  if (!lock) return absl::ResourceExhaustedError("another backup is running");
  const Folder& folder = state_->folder;
  const absl::Cleanup remove = [&] { folder.RemoveStagingFile(); };
  {
    const std::scoped_lock reading(state_->reader_mutex);
    WK_RETURN_IF_ERROR(StageBackup(folder, stop));
  }

  std::ifstream copy(folder.staging_file(), std::ios::binary);
  std::string piece(kBackupPieceBytes, '\0');
  while (copy.read(piece.data(), std::ssize(piece)).gcount() > 0) {
    if (stop && stop()) return absl::CancelledError("the backup was stopped");
    WK_RETURN_IF_ERROR(send({piece.data(), static_cast<size_t>(copy.gcount())}));
  }
  if (copy.bad() || !copy.eof()) return absl::UnavailableError("cannot read the staged backup");
  return absl::OkStatus();
}

int64_t Store::DiskBytes() const {
  const Folder& folder = state_->folder;
  return FileBytes(folder.store_file()) + FileBytes(folder.log_file()) +
         FileBytes(folder.journal_file());
}

}  // namespace warpkin::server
