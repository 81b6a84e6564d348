#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "server/store/sqlite/append_log.h"
#include "server/store/sqlite/connection.h"
#include "server/store/sqlite/load.h"

namespace warpkin::server {

// Moves what the collections' logs of appends hold into the pieces of their recordings, in short
// steps. All that it remembers is a hint or a copy, so a crash or a rollback loses only time.
// One thread at a time may use it.
class Merger {
 public:
  // How far merging is behind the writers: how many times the size at which it is due a log has.
  enum class Backlog : uint8_t {
    kNone,
    kDue,      // For the background.
    kOverdue,  // Each write should take a step.
    kFull,     // Writers should take steps until it is less.
  };

  // Takes note of a collection that has just been loaded. It keeps a fragmented one's recordings.
  void NoteLoaded(const CollectionRow& collection, const Contents& contents);
  void NoteLogBytes(const std::string& collection, int64_t bytes);
  // With fewer recordings, a shorter log is due.
  void NoteDeletion(const std::string& collection);
  // The log may hold deleted points, so it is merged soon, however short it is.
  void NoteDeletedPoints(const std::string& collection);

  Backlog backlog() const;
  // Whether the latest merge began for the sake of deleted points.
  bool erasing() const { return !erasing_.empty(); }

  // The most room that merges free and the logs then take again.
  int64_t BytesToReuse() const;

  // Takes a step within the transaction under way. Call Abandon unless that commits.
  absl::Status Step(Connection& connection);
  void Abandon();

  // Stores the recordings of the fragmented collections anew, within the
  // transaction under way. It must be the first since they were loaded.
  absl::Status JoinFragments(Connection& connection);
  bool has_fragments() const { return !fragmented_.empty(); }
  void ForgetFragments() { fragmented_.clear(); }

 private:
  using Clock = std::chrono::steady_clock;

  static constexpr int64_t kLeastDueBytes = int64_t{1} << 20;

  struct Log {
    int64_t bytes = 0;
    int64_t due_bytes = kLeastDueBytes;  // As last worked out.
  };

  // The merge of one stretch of one log: it is read, taken into the pieces, and then deleted.
  struct Merge {
    std::string collection;
    LogExtent extent;
    int64_t read_up_to = 0;
    LoggedRecordings waiting;
    std::string last_id;  // Recordings are merged in the order of the index on ids.
  };

  // A collection whose deleted points should be erased now. Empty if there is none.
  std::string DueErasure() const;

  // Starts on a log with deleted points, or else on the one that is most overdue, unless that turns
  // out not to be due.
  absl::Status Begin(Connection& connection);
  absl::Status Continue(Connection& connection, const CollectionRow& collection, Merge& merge);

  std::map<std::string, Log> logs_;
  std::map<std::string, Clock::time_point> erasures_;  // When each collection's is due.
  Clock::time_point next_erasure_ = Clock::time_point::min();
  std::string erasing_;
  std::optional<Merge> merge_;
  std::vector<std::pair<CollectionRow, std::vector<core::RecordingPtr>>> fragmented_;
};

}  // namespace warpkin::server
