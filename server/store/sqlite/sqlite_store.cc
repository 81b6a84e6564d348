#include "server/store/sqlite/sqlite_store.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <fstream>
#include <future>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "core/base/group_queue.h"
#include "core/base/mutex.h"
#include "server/store/sqlite/backup.h"
#include "server/store/sqlite/commit_counter.h"
#include "server/store/sqlite/connection.h"
#include "server/store/sqlite/drop_damaged.h"
#include "server/store/sqlite/folder.h"
#include "server/store/sqlite/format.h"
#include "server/store/sqlite/housekeeper.h"
#include "server/store/sqlite/load.h"
#include "server/store/sqlite/merger.h"
#include "server/store/sqlite/receipts.h"
#include "server/store/sqlite/reserve.h"
#include "server/store/sqlite/transaction.h"
#include "server/store/sqlite/upgrade.h"
#include "server/store/sqlite/write_behind.h"

namespace warpkin::server {
namespace {

absl::Status InFolder(const std::filesystem::path& folder, const absl::Status& status) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat("data folder ", folder.string(), ": ", status.message())};
}

// A write in the queue for the store.
struct Request : core::GroupQueue::Member {
  Request(const Store::Change& change, WriteSize size, const core::Interruption& interruption)
      : Member(interruption, /*alone=*/size != WriteSize::kSmall), change(change) {}

  const Store::Change& change;
  int64_t sequence = kNoCommit;
  bool deleted = false;
  bool should_tidy = false;  // Whether the caller should see to what the write has freed.
};

using Group = core::GroupQueue::Group;
using Deletes = SqliteTransaction::Deletes;

class SqliteStore final : public Store {
 public:
  explicit SqliteStore(Folder locked) : folder_(std::move(locked)) {}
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
  absl::Status MergeAppends(const core::Interruption& interruption) override;
  absl::Status Backup(const std::function<absl::Status(std::string_view)>& send,
                      const std::function<bool()>& stop) override;
  absl::Status Tidy(const core::Interruption& interruption) override;
  std::string ScratchPlace() const override { return folder_.path(); }
  int64_t DiskBytes() const override;

 private:
  absl::Status RequireSoundDisk() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  std::string LostWrites() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status CommitAlone(const Change& change) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status CommitAndTidy(Group group, WriteSize size) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status Attempt(Group group, WriteSize size) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status Commit(Group group, Deletes deletes) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Runs `step` while it returns true, and lets the writes that wait go in between.
  absl::Status StepInTurns(const core::Interruption& interruption,
                           absl::FunctionRef<absl::StatusOr<bool>()> step);
  absl::Status KeepUpWithAppends(Group group) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status TakeMergeStep() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const Folder folder_;
  core::GroupQueue turns_;  // Calls wait here, where they can give up, and not for the mutex.
  core::Mutex mutex_;
  std::optional<CommitCounter> counter_ ABSL_GUARDED_BY(mutex_);
  Merger merger_ ABSL_GUARDED_BY(mutex_);
  std::optional<WriteBehind> write_behind_ ABSL_GUARDED_BY(mutex_);
  std::unique_ptr<Connection> connection_ ABSL_GUARDED_BY(mutex_);
  std::optional<Housekeeper> housekeeper_ ABSL_GUARDED_BY(mutex_);
  bool log_started_ ABSL_GUARDED_BY(mutex_) = false;
  int64_t sequence_ ABSL_GUARDED_BY(mutex_) = 0;  // The last commit's, and so the count of commits.
  int64_t lost_commits_ ABSL_GUARDED_BY(mutex_) = 0;

  // These two guard files, not members.
  std::mutex backup_mutex_;
  std::mutex reader_mutex_;  // Held while a backup reads, or a write bypasses the log.
};

SqliteStore::~SqliteStore() {
  if (!connection_ || lost_commits_ > 0) return;
  const Stopwatch stopping;
  Tidy([&] {
    return stopping.Seconds() < 1 ? absl::OkStatus() : absl::CancelledError();
  }).IgnoreError();
  connection_.reset();
  Reserve::PutAway(folder_);
  folder_.Seal();
}

absl::Status SqliteStore::Open() {
  const core::MutexLock lock(mutex_);
  WK_ASSIGN_OR_RETURN(std::unique_ptr<Connection> opened, folder_.OpenStore());
  WK_ASSIGN_OR_RETURN(const int64_t stored, ReadCommitCount(*opened));
  sequence_ = std::max(stored, counter_.emplace(folder_.counter_file()).found());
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
  housekeeper_.emplace(*connection_, folder_);
  // A write would cover up the loss, so then the upgrade is left to DropDamaged.
  if (lost_commits_ > 0) return absl::OkStatus();
  Connection& connection = *connection_;
  WK_ASSIGN_OR_RETURN(const bool outdated, NeedsUpgrade(connection));
  if (outdated) WK_RETURN_IF_ERROR(CommitAlone([&](Transaction&) { return Upgrade(connection); }));
  WK_ASSIGN_OR_RETURN(log_started_, connection.UsesLog());
  counter_->Note(sequence_);  // Takes its room before the reserve does.
  housekeeper_->FillReserve();
  return absl::OkStatus();
}

absl::Status SqliteStore::Load(const std::function<absl::Status(StoredCollection)>& take,
                               const std::function<bool()>& stop) {
  const core::MutexLock lock(mutex_);
  Connection& connection = *connection_;
  if (lost_commits_ > 0) return InFolder(folder_.path(), DamageError({LostWrites()}));
  const core::Interruption interruption = [&] {
    return stop && stop() ? absl::CancelledError("stopped while finishing a delete")
                          : absl::OkStatus();
  };
  WK_RETURN_IF_ERROR(InFolder(folder_.path(), housekeeper_->FinishRemovals(interruption)));
  std::future<absl::Status> structure = std::async(std::launch::async, [&] {
    WK_ASSIGN_OR_RETURN(const auto reader, OpenReader(folder_, stop));
    return CheckStructure(*reader, Indexes::kCheck);
  });
  connection.StopWhen(stop);
  const absl::Cleanup forget_stop = [&] { connection.StopWhen(nullptr); };
  absl::Status status = LoadAll(connection, sequence_, merger_, take);
  status.Update(structure.get());
  if (status.ok() && merger_.has_fragments()) {  // The store is as sound if this fails.
    CommitAlone([&](Transaction&) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
      return merger_.JoinFragments(connection);
    }).IgnoreError();
  }
  merger_.ForgetFragments();
  if (status.ok()) housekeeper_->MakeDue();  // A crash may have left deleted rows unerased.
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
    WK_RETURN_IF_ERROR(KeepUpWithAppends(group));
    return CommitAndTidy(group, size);
  }));
  // The write stands whatever happens here, and a later Tidy does what is left.
  if (request.should_tidy) Tidy(interruption).IgnoreError();
  return request.sequence;
}

absl::Status SqliteStore::StepInTurns(const core::Interruption& interruption,
                                      absl::FunctionRef<absl::StatusOr<bool>()> step) {
  while (true) {
    if (interruption) WK_RETURN_IF_ERROR(interruption());
    WK_RETURN_IF_ERROR(turns_.Acquire(interruption));
    const absl::Cleanup end_turn = [this] { turns_.Release(); };
    if (const absl::StatusOr<bool> more = step(); !more.value_or(false)) return more.status();
  }
}

absl::Status SqliteStore::Tidy(const core::Interruption& interruption) {
  return StepInTurns(interruption, [this]() -> absl::StatusOr<bool> {
    const core::MutexLock lock(mutex_);
    WK_RETURN_IF_ERROR(RequireSoundDisk());
    if (!log_started_ || lost_commits_ > 0) return false;
    absl::StatusOr<bool> more = housekeeper_->Step();
    if (!connection_->disk_fault().ok()) connection_->KeepLogOnClose(true);
    return more;
  });
}

absl::Status SqliteStore::MergeAppends(const core::Interruption& interruption) {
  return StepInTurns(interruption, [this]() -> absl::StatusOr<bool> {
    const core::MutexLock lock(mutex_);
    if (merger_.backlog() == Merger::Backlog::kNone) return false;
    WK_RETURN_IF_ERROR(TakeMergeStep());
    return true;
  });
}

// A failed step is left for MergeAppends to report, since the write may still succeed.
absl::Status SqliteStore::KeepUpWithAppends(Group group) {
  bool behind = merger_.backlog() >= Merger::Backlog::kOverdue;
  while (behind && TakeMergeStep().ok()) {
    WK_RETURN_IF_ERROR(core::GroupQueue::CheckInterruptions(group));
    behind = merger_.backlog() == Merger::Backlog::kFull;
  }
  return absl::OkStatus();
}

absl::Status SqliteStore::TakeMergeStep() {
  const auto step = [this](Transaction&) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return merger_.Step(*connection_);
  };
  // The log holds no ids or labels, and its next rows overwrite the pages that a merge frees.
  WK_RETURN_IF_ERROR(connection_->ZeroFreedPages(false));
  absl::Status status = CommitAlone(step);
  status.Update(connection_->ZeroFreedPages(true));
  if (!status.ok()) merger_.Abandon();
  if (merger_.erasing()) housekeeper_->MakeDue();
  return status;
}

absl::Status SqliteStore::CommitAlone(const Change& change) {
  const core::Interruption never;
  Request request(change, WriteSize::kMedium, never);
  return CommitAndTidy(std::array<core::GroupQueue::Member*, 1>{&request}, WriteSize::kMedium);
}

absl::Status SqliteStore::CommitAndTidy(Group group, WriteSize size) {
  Connection& connection = *connection_;
  WK_RETURN_IF_ERROR(RequireSoundDisk());
  const int64_t sequence_before = sequence_;
  auto& first = static_cast<Request&>(*group.front());
  absl::Status result = Attempt(group, size);
  if (absl::IsResourceExhausted(result) && group.size() == 1 && first.deleted) {
    result = housekeeper_->UseReserve(
        [&]() ABSL_NO_THREAD_SAFETY_ANALYSIS { return Commit(group, Deletes::kNoted); });
    housekeeper_->ExpectRemovals();
    first.should_tidy = true;
  }
  if (result.ok() && sequence_ != sequence_before && connection.disk_fault().ok()) {
    const auto deleted = [](auto* member) { return static_cast<Request*>(member)->deleted; };
    // The write stands whatever happens here, and the next one learns of a fault.
    const bool many_free =
        housekeeper_->NoteCommit(std::ranges::any_of(group, deleted), merger_.BytesToReuse())
            .value_or(false);
    first.should_tidy |= many_free || (first.deleted && size != WriteSize::kSmall);
  } else if (!result.ok() && (absl::IsResourceExhausted(result) || !connection.disk_fault().ok())) {
    // Frees the space that the write took, and keeps a restart from finding it in the log.
    connection.Checkpoint(/*truncate=*/true).IgnoreError();
    housekeeper_->FillReserve();
  }
  // After a failed sync the main file may lack pages that were copied to it.
  if (!connection.disk_fault().ok()) connection.KeepLogOnClose(true);
  return result;
}

absl::Status SqliteStore::Attempt(Group group, WriteSize size) {
  if (!log_started_) WK_RETURN_IF_ERROR(folder_.StartLog(*connection_));
  log_started_ = true;
  WK_RETURN_IF_ERROR(housekeeper_->FinishRemovals(
      [group] { return core::GroupQueue::CheckInterruptions(group); }));
  if (size == WriteSize::kSmall) return Commit(group, Deletes::kZeroed);
  std::unique_lock no_reader(reader_mutex_, std::defer_lock);
  if (size == WriteSize::kMedium || !no_reader.try_lock()) return Commit(group, Deletes::kInBulk);
  // Either way is durable, so a switch may fail. The next commit learns of a fault of the disk.
  connection_->UseLog(false).IgnoreError();
  const std::jthread writing = write_behind_->Start();
  return Commit(group, Deletes::kInBulk);
}

absl::Status SqliteStore::Commit(Group group, Deletes deletes) {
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
    SqliteTransaction transaction(connection, last + 1, deletes, merger_);
    connection.StopWhen([&] { return !request.CheckInterruption().ok(); });
    const absl::Status status = request.change(transaction);
    connection.StopWhen(nullptr);
    request.deleted = transaction.deleted();
    if (absl::IsCancelled(status)) WK_RETURN_IF_ERROR(request.CheckInterruption());
    WK_RETURN_IF_ERROR(status);
    const int64_t rows = connection.ChangedRows() - rows_before;
    // The reserve is for deleting alone.
    if (deletes == Deletes::kNoted && rows != transaction.rows_changed_by_deletes()) {
      return DiskIsFull();
    }
    const bool changed = rows > 0 || lost_commits_ > 0;
    request.sequence = changed ? ++last : kNoCommit;
  }
  if (last == sequence_) return connection.Commit();  // With nothing to write, it takes no sync.
  WK_RETURN_IF_ERROR(WriteCommitCount(connection, last));
  WK_RETURN_IF_ERROR(connection.Commit());
  sequence_ = last;
  counter_->Note(sequence_);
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

  return SendStagedBackup(copy, send, stop);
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
