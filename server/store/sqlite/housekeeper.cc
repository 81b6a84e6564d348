#include "server/store/sqlite/housekeeper.h"

#include <algorithm>
#include <span>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "common/status_macros.h"
#include "server/store/sqlite/format.h"

namespace warpkin::server {
namespace {

constexpr int kPagesInMebibyte = (1 << 20) / kPageBytes;
constexpr int kLogPagesToCopy = 16 * kPagesInMebibyte;
constexpr int kLogPagesToTruncate = 64 * kPagesInMebibyte;
constexpr int64_t kManyFreePages = kPagesInMebibyte;
constexpr int64_t kLargestStep = 1'024;
// A step searches the whole list of free pages for each page, unless it takes them all.
constexpr int64_t kTooManyPagesToSearch = int64_t{1'024} * kPagesInMebibyte;
// Emptying the log slows the next writes, so what they replace is erased less often.
constexpr std::chrono::seconds kTimeToEraseReplaced(30);

constexpr char kFreePagesSql[] = "PRAGMA freelist_count";

}  // namespace

absl::Status Housekeeper::UseReserve(absl::FunctionRef<absl::Status()> attempt) {
  connection_.Checkpoint(/*truncate=*/true).IgnoreError();
  reserve_.Release();
  absl::Status status = connection_.disk_fault().ok() ? attempt() : connection_.disk_fault();
  // A commit stands whatever happens here, and the next one learns of a fault.
  if (connection_.disk_fault().ok()) connection_.Checkpoint(/*truncate=*/true).IgnoreError();
  reserve_.Fill();
  return status;
}

absl::Status Housekeeper::FinishRemovals(const core::Interruption& interruption) {
  while (true) {
    WK_ASSIGN_OR_RETURN(const bool stepped, RemovalStep());
    if (!stepped) return absl::OkStatus();
    if (interruption) WK_RETURN_IF_ERROR(interruption());
  }
}

absl::StatusOr<bool> Housekeeper::NoteCommit(bool deleted, int64_t bytes_to_reuse) {
  due_ = std::min(due_, Clock::now() + kTimeToEraseReplaced);
  WK_ASSIGN_OR_RETURN(const int64_t free_pages, connection_.Integer(kFreePagesSql));
  const int64_t many = kManyFreePages + bytes_to_reuse / kPageBytes;
  const bool had_many = std::exchange(many_free_, free_pages > many);
  if (deleted || many_free_) MakeDue();
  if (connection_.log_pages() >= kLogPagesToCopy) {
    const bool truncate = connection_.log_pages() >= kLogPagesToTruncate;
    WK_RETURN_IF_ERROR(connection_.Checkpoint(truncate));
  }
  return many_free_ && !had_many;
}

absl::StatusOr<bool> Housekeeper::Step() {
  WK_ASSIGN_OR_RETURN(const bool stepped, RemovalStep());
  if (stepped) return true;
  if (repack_) {
    WK_RETURN_IF_ERROR(RepackStep());
    return true;
  }
  reserve_.Fill();
  if (Clock::now() < due_) return false;
  WK_RETURN_IF_ERROR(connection_.Checkpoint(/*truncate=*/true));
  if (FileBytes(folder_.log_file()) > 0) return false;  // A backup is reading.
  WK_ASSIGN_OR_RETURN(const int64_t free_pages, connection_.Integer(kFreePagesSql));
  if (free_pages > 0) {
    if (free_pages > kTooManyPagesToSearch && folder_.FreeBytes() > 2 * free_pages * kPageBytes) {
      pages_in_step_ = free_pages;
    }
    WK_RETURN_IF_ERROR(FitStep(pages_in_step_, [&](int64_t pages) {
      return connection_.Compact(std::min(pages, free_pages));
    }));
    WK_ASSIGN_OR_RETURN(const int64_t left, connection_.Integer(kFreePagesSql));
    if (left > 0 && left < free_pages) return true;
  }
  due_ = Clock::time_point::max();
  many_free_ = false;
  return false;
}

absl::StatusOr<bool> Housekeeper::RemovalStep() {
  if (removals_unread_) {
    WK_ASSIGN_OR_RETURN(removals_, ReadRemovals(connection_));
    removals_done_ = 0;
    removals_unread_ = false;
    if (!removals_.empty()) {
      WK_ASSIGN_OR_RETURN(repack_, PlanRepack(connection_, removals_.front().collection_key,
                                              std::ssize(removals_)));
    }
  }
  if (removals_.empty()) return false;
  MakeDue();
  WK_RETURN_IF_ERROR(FitStep(rows_in_step_, [&](int64_t rows) {
    const absl::Cleanup finish = [&] { connection_.Rollback(); };
    WK_RETURN_IF_ERROR(connection_.Begin());
    WK_ASSIGN_OR_RETURN(const size_t done,
                        CarryOut(connection_, std::span(removals_).subspan(removals_done_), rows));
    WK_RETURN_IF_ERROR(connection_.Commit());
    removals_done_ += done;
    return absl::OkStatus();
  }));
  if (removals_done_ == removals_.size()) removals_ = std::vector<Removal>();
  return true;
}

absl::Status Housekeeper::RepackStep() {
  bool moved = false;
  const absl::Status status = FitStep(rows_in_step_, [&](int64_t rows) {
    const absl::Cleanup finish = [&] { connection_.Rollback(); };
    WK_RETURN_IF_ERROR(connection_.Begin());
    WK_ASSIGN_OR_RETURN(moved, MoveRows(connection_, *repack_, rows));
    return connection_.Commit();
  });
  // The store is as sound unpacked, so a row that is too long to move or a drop just ends it.
  if (!status.ok() || !moved) repack_.reset();
  return connection_.disk_fault();
}

absl::Status Housekeeper::FitStep(int64_t& size,
                                  absl::FunctionRef<absl::Status(int64_t size)> step) {
  const auto attempt = [&] { return step(size); };
  absl::Status status = UseReserve(attempt);
  while (absl::IsResourceExhausted(status) && size > 1) {
    size /= 2;
    status = UseReserve(attempt);
  }
  size = std::min(kLargestStep, size + size / 8 + 1);
  status.Update(connection_.disk_fault());
  return status;
}

}  // namespace warpkin::server
