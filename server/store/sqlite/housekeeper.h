#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/base/scheduler.h"
#include "server/store/sqlite/connection.h"
#include "server/store/sqlite/folder.h"
#include "server/store/sqlite/removals.h"
#include "server/store/sqlite/repack.h"
#include "server/store/sqlite/reserve.h"

namespace warpkin::server {

// Looks after the disk space of an open store: it keeps the log short, erases what was deleted,
// gives free pages back, and holds the room that this takes on a full disk. Call it between
// transactions, from one thread at a time.
class Housekeeper {
 public:
  // Borrows both.
  Housekeeper(Connection& connection, const Folder& folder)
      : connection_(connection), folder_(folder), reserve_(folder) {}

  void FillReserve() { reserve_.Fill(); }

  // Runs `attempt`, which should free space, with the reserve's room.
  absl::Status UseReserve(absl::FunctionRef<absl::Status()> attempt);

  // Says that removals may have been noted. A store that has just been opened may have some too.
  void ExpectRemovals() { removals_unread_ = true; }

  // Call it before any write or load.
  absl::Status FinishRemovals(const core::Interruption& interruption);

  // Call it after each commit that changed something. Returns whether it was the one to leave many
  // pages free, beyond the `bytes_to_reuse` that the next writes are expected to fill.
  absl::StatusOr<bool> NoteCommit(bool deleted, int64_t bytes_to_reuse);

  void MakeDue() { due_ = Clock::time_point::min(); }

  // Does a little of what is due, and returns whether there is more.
  absl::StatusOr<bool> Step();

 private:
  using Clock = std::chrono::steady_clock;

  // Returns whether there was one to take.
  absl::StatusOr<bool> RemovalStep();
  absl::Status RepackStep();

  // Runs `step` and empties the log. It lowers `size` until that fits the disk, and then raises it
  // for the next time.
  absl::Status FitStep(int64_t& size, absl::FunctionRef<absl::Status(int64_t size)> step);

  Connection& connection_;
  const Folder& folder_;
  Reserve reserve_;
  Clock::time_point due_ = Clock::time_point::max();
  bool many_free_ = false;
  bool removals_unread_ = true;
  std::vector<Removal> removals_;
  size_t removals_done_ = 0;
  std::optional<Repack> repack_;  // Follows removals, since those mean that the disk is full.
  int64_t rows_in_step_ = 256;
  int64_t pages_in_step_ = 256;
};

}  // namespace warpkin::server
