#include "server/store/sqlite/sqlite_store.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <future>
#include <mutex>
#include <optional>
#include <system_error>
#include <thread>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/status_macros.h"
#include "core/base/group_queue.h"
#include "core/base/mutex.h"
#include "server/store/sqlite/commit_counter.h"
#include "server/store/sqlite/connection.h"
#include "server/store/sqlite/folder.h"
#include "server/store/sqlite/format.h"
#include "server/store/sqlite/load.h"
#include "server/store/sqlite/receipts.h"
#include "server/store/sqlite/transaction.h"
#include "server/store/sqlite/upgrade.h"
#include "server/store/sqlite/upkeep.h"
#include "server/store/sqlite/write_behind.h"

namespace warpkin::server {
namespace {

constexpr size_t kBackupChunkBytes = 1 << 20;
constexpr size_t kDamagedToName = 20;

absl::Status InFolder(const std::filesystem::path& folder, const absl::Status& status) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat("data folder ", folder.string(), ": ", status.message())};
}

absl::Status DamageError(std::vector<std::string> damaged) {
  if (damaged.size() > kDamagedToName) {
    damaged[kDamagedToName] = absl::StrCat(damaged.size() - kDamagedToName, " more");
    damaged.resize(kDamagedToName + 1);
  }
  return absl::DataLossError(
      absl::StrCat("damaged on disk: ", absl::StrJoin(damaged, ", "),
                   ". Restore a backup, or start once with --drop-damaged to go on without them"));
}

absl::Status LoadAll(Connection& connection, int64_t sequence,
                     const std::function<absl::Status(StoredCollection)>& take) {
  WK_ASSIGN_OR_RETURN(const auto collections, ReadCollections(connection));
  std::vector<std::string> damaged;
  for (const CollectionRow& collection : collections) {
    WK_ASSIGN_OR_RETURN(Contents contents,
                        ReadContents(connection, collection, Receipts::kOnlyCheck));
    damaged.insert(damaged.end(), contents.damaged.begin(), contents.damaged.end());
    contents.intact.sequence = sequence;
    if (damaged.empty()) WK_RETURN_IF_ERROR(take(std::move(contents.intact)));
  }
  return damaged.empty() ? absl::OkStatus() : DamageError(std::move(damaged));
}

absl::StatusOr<std::unique_ptr<Connection>> OpenReader(const Folder& folder,
                                                       const std::function<bool()>& stop) {
  WK_ASSIGN_OR_RETURN(auto reader, Connection::Open(folder.store_file(), Connection::Mode::kRead));
  WK_RETURN_IF_ERROR(reader->RunScript(
      "PRAGMA synchronous = OFF; PRAGMA temp_store = MEMORY; PRAGMA cell_size_check = ON"));
  reader->StopWhen(stop);
  return reader;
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

// A write in the queue for the store.
struct Request : core::GroupQueue::Member {
  Request(const Store::Change& change, WriteSize size, const core::Interruption& interruption)
      : Member(interruption, /*alone=*/size != WriteSize::kSmall), change(change) {}

  const Store::Change& change;
  int64_t sequence = kNoCommit;
};

using Group = core::GroupQueue::Group;

class SqliteStore final : public Store {
 public:
  explicit SqliteStore(Folder locked)
      : folder_(std::move(locked)), counter_(folder_.counter_file()) {}
  ~SqliteStore() override;

  absl::Status Open();

  absl::Status Load(const std::function<absl::Status(StoredCollection)>& take,
                    const std::function<bool()>& stop) override;
  absl::StatusOr<std::vector<std::string>> DropDamaged() override;
  absl::StatusOr<int64_t> Write(const Change& change, WriteSize size,
                                const core::Interruption& interruption) override;
  absl::StatusOr<std::optional<AppendReceipt>> FindReceipt(
      std::string_view collection, std::string_view token,
      const core::Interruption& interruption) override;
  absl::Status Backup(const std::function<absl::Status(std::string_view)>& send,
                      const std::function<bool()>& stop) override;
  int64_t DiskBytes() const override;

 private:
  absl::Status RequireSoundDisk() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  std::string LostWrites() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status CommitAlone(const Change& change) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status CommitAndTidy(Group group, WriteSize size) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status CommitLarge(Group group) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status Commit(Group group) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const Folder folder_;
  core::GroupQueue turns_;  // Calls wait here, where they can give up, and not for the mutex.
  core::Mutex mutex_;
  CommitCounter counter_ ABSL_GUARDED_BY(mutex_);
  std::optional<WriteBehind> write_behind_ ABSL_GUARDED_BY(mutex_);
  std::unique_ptr<Connection> connection_ ABSL_GUARDED_BY(mutex_);
  int64_t sequence_ ABSL_GUARDED_BY(mutex_) = 0;  // The last commit's, and so the count of commits.
  int64_t lost_commits_ ABSL_GUARDED_BY(mutex_) = 0;

  // These two guard files, not members.
  std::mutex backup_mutex_;
  std::mutex
      reader_mutex_;  // Held by a backup while it reads, or by a write that bypasses the log.
};

// Without a log the counter has nothing to guard, and would only refuse a restored backup.
SqliteStore::~SqliteStore() {
  if (!connection_ || lost_commits_ > 0) return;
  connection_.reset();
  if (FileBytes(folder_.log_file()) == 0) std::remove(folder_.counter_file().c_str());
}

absl::Status SqliteStore::Open() {
  const core::MutexLock lock(mutex_);
  WK_ASSIGN_OR_RETURN(std::unique_ptr<Connection> opened, folder_.OpenStore());
  WK_ASSIGN_OR_RETURN(const int64_t stored, ReadCommitCount(*opened));
  sequence_ = std::max(stored, counter_.found());
  lost_commits_ = sequence_ - stored;
  if (lost_commits_ == 0) {
    // A killed server may have left a commit unsynced. It must not be served and then lost.
    // A checkpoint syncs the log first, so it has done that even if it finds the disk full.
    const absl::Status synced = opened->Checkpoint(/*truncate=*/true);
    if (!synced.ok() && !absl::IsResourceExhausted(synced)) return synced;
    opened->KeepLogOnClose(false);
  }
  connection_ = std::move(opened);
  write_behind_.emplace(folder_.store_file());
  // A write would cover up the loss, so then the upgrade is left to DropDamaged.
  if (lost_commits_ > 0) return absl::OkStatus();
  Connection& connection = *connection_;
  WK_ASSIGN_OR_RETURN(const bool outdated, NeedsUpgrade(connection));
  if (!outdated) return absl::OkStatus();
  const auto upgrade = [&](Transaction&) { return Upgrade(connection); };
  return CommitAlone(upgrade);
}

absl::Status SqliteStore::Load(const std::function<absl::Status(StoredCollection)>& take,
                               const std::function<bool()>& stop) {
  const core::MutexLock lock(mutex_);
  Connection& connection = *connection_;
  if (lost_commits_ > 0) return InFolder(folder_.path(), DamageError({LostWrites()}));
  std::future<absl::Status> structure = std::async(std::launch::async, [&] {
    WK_ASSIGN_OR_RETURN(const auto reader, OpenReader(folder_, stop));
    return CheckStructure(*reader, Indexes::kCheck);
  });
  connection.StopWhen(stop);
  const absl::Cleanup forget_stop = [&] { connection.StopWhen(nullptr); };
  absl::Status status = LoadAll(connection, sequence_, take);
  status.Update(structure.get());
  return InFolder(folder_.path(), status);
}

absl::StatusOr<std::vector<std::string>> SqliteStore::DropDamaged() {
  const core::MutexLock lock(mutex_);
  Connection& connection = *connection_;
  std::vector<std::string> dropped;
  const auto drop = [&](Transaction& transaction) {
    return DropDamagedRows(connection, transaction, dropped);
  };
  WK_RETURN_IF_ERROR(InFolder(folder_.path(), CommitAlone(drop)));
  if (lost_commits_ > 0) dropped.push_back(LostWrites());
  lost_commits_ = 0;
  connection.KeepLogOnClose(!connection.disk_fault().ok());
  return dropped;
}

absl::StatusOr<int64_t> SqliteStore::Write(const Change& change, WriteSize size,
                                           const core::Interruption& interruption) {
  Request request(change, size, interruption);
  WK_RETURN_IF_ERROR(turns_.Join(request, [&](Group group) {
    const core::MutexLock lock(mutex_);
    return CommitAndTidy(group, size);
  }));
  return request.sequence;
}

absl::Status SqliteStore::CommitAlone(const Change& change) {
  const core::Interruption never;
  Request request(change, WriteSize::kMedium, never);
  return CommitAndTidy(std::array<core::GroupQueue::Member*, 1>{&request}, WriteSize::kMedium);
}

absl::Status SqliteStore::CommitAndTidy(Group group, WriteSize size) {
  Connection& connection = *connection_;
  WK_RETURN_IF_ERROR(RequireSoundDisk());
  absl::Status result = size == WriteSize::kLarge ? CommitLarge(group) : Commit(group);
  if (result.ok()) {
    // The write stands whatever happens here, and the next one learns of a fault.
    if (connection.disk_fault().ok()) server::Tidy(connection).IgnoreError();
  } else if (absl::IsResourceExhausted(result) || !connection.disk_fault().ok()) {
    // Frees the space that the write took, and keeps a restart from finding it in the log.
    connection.Checkpoint(/*truncate=*/true).IgnoreError();
  }
  // After a failed sync the main file may lack pages that were copied to it.
  if (!connection.disk_fault().ok()) connection.KeepLogOnClose(true);
  return result;
}

absl::Status SqliteStore::CommitLarge(Group group) {
  const std::unique_lock no_reader(reader_mutex_, std::try_to_lock);
  if (!no_reader) return Commit(group);
  // Either way is durable, so a switch may fail. The next commit learns of a fault of the disk.
  connection_->UseLog(false).IgnoreError();
  const std::jthread writing = write_behind_->Start();
  return Commit(group);
}

absl::Status SqliteStore::Commit(Group group) {
  Connection& connection = *connection_;
  WK_RETURN_IF_ERROR(connection.disk_fault());
  const absl::Cleanup finish = [&] {
    connection.Rollback();
    if (!connection.logged() && connection.disk_fault().ok()) connection.UseLog(true).IgnoreError();
  };
  WK_RETURN_IF_ERROR(connection.Begin());
  int64_t last = sequence_;
  for (core::GroupQueue::Member* member : group) {
    auto& request = static_cast<Request&>(*member);
    const int64_t rows_before = connection.ChangedRows();
    SqliteTransaction transaction(connection, last + 1);
    connection.StopWhen([&] { return !request.CheckInterruption().ok(); });
    const absl::Status status = request.change(transaction);
    connection.StopWhen(nullptr);
    if (absl::IsCancelled(status)) WK_RETURN_IF_ERROR(request.CheckInterruption());
    WK_RETURN_IF_ERROR(status);
    const bool changed = connection.ChangedRows() != rows_before || lost_commits_ > 0;
    request.sequence = changed ? ++last : kNoCommit;
  }
  if (last == sequence_) return connection.Commit();  // With nothing to write, it takes no sync.
  WK_RETURN_IF_ERROR(WriteCommitCount(connection, last));
  WK_RETURN_IF_ERROR(connection.Commit());
  sequence_ = last;
  counter_.Note(sequence_);
  return absl::OkStatus();
}

absl::Status SqliteStore::RequireSoundDisk() const {
  const absl::Status& fault = connection_->disk_fault();
  if (fault.ok()) return fault;
  return absl::UnavailableError(
      absl::StrCat("writes are off until the server restarts, because earlier ", fault.message()));
}

std::string SqliteStore::LostWrites() const {
  return absl::StrCat("the last ", lost_commits_, " of the acknowledged writes, which were in ",
                      folder_.log_file().filename().string());
}

absl::StatusOr<std::optional<AppendReceipt>> SqliteStore::FindReceipt(
    std::string_view collection, std::string_view token, const core::Interruption& interruption) {
  WK_RETURN_IF_ERROR(turns_.Acquire(interruption));
  const absl::Cleanup end_turn = [this] { turns_.Release(); };
  const core::MutexLock lock(mutex_);
  // After a fault, nobody can say whether a receipt that is found will last.
  WK_RETURN_IF_ERROR(RequireSoundDisk());
  const absl::StatusOr<CollectionRow> row =
      FindCollectionRow(*connection_, collection, CollectionKind::kRecordings);
  if (absl::IsNotFound(row.status())) return std::nullopt;
  WK_RETURN_IF_ERROR(row.status());
  return ReadReceipt(*connection_, *row, token);
}

absl::Status SqliteStore::Backup(const std::function<absl::Status(std::string_view)>& send,
                                 const std::function<bool()>& stop) {
  // The copy loses its name once it is open, so a slow reader holds up no other backup.
  std::ifstream copy;
  {
    std::unique_lock lock(backup_mutex_, std::defer_lock);
    while (!lock.try_lock()) {
      if (stop && stop()) return absl::CancelledError("the backup was stopped");
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    const absl::Cleanup remove = [&] { folder_.RemoveStagingFile(); };
    const std::scoped_lock reading(reader_mutex_);
    WK_RETURN_IF_ERROR(StageBackup(folder_, stop));
    copy.open(folder_.staging_file(), std::ios::binary);
  }

  std::string chunk(kBackupChunkBytes, '\0');
  while (copy.read(chunk.data(), std::ssize(chunk)).gcount() > 0) {
    if (stop && stop()) return absl::CancelledError("the backup was stopped");
    WK_RETURN_IF_ERROR(send({chunk.data(), static_cast<size_t>(copy.gcount())}));
  }
  if (copy.bad() || !copy.eof()) return absl::UnavailableError("cannot read the staged backup");
  return absl::OkStatus();
}

int64_t SqliteStore::DiskBytes() const {
  return FileBytes(folder_.store_file()) + FileBytes(folder_.log_file()) +
         FileBytes(folder_.journal_file());
}

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> OpenSqliteStore(const std::filesystem::path& folder) {
  absl::StatusOr<Folder> locked = Folder::Lock(folder);
  if (!locked.ok()) return InFolder(folder, locked.status());
  auto store = std::make_unique<SqliteStore>(*std::move(locked));
  WK_RETURN_IF_ERROR(InFolder(folder, store->Open()));
  return store;
}

}  // namespace warpkin::server
