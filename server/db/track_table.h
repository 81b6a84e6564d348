#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "absl/status/status.h"
#include "server/db/watch_types.h"

namespace warpkin::server::db {

// One recording's entry in a cursor.
struct SavedTrack {
  int64_t incarnation = 0;
  bool outside = false;  // Whether it fails the filter. Its track then keeps up without a search.
  core::Track track;
};

// Starts that a watch could not compare, since their points had expired.
struct SkippedStarts {
  std::string id;
  core::PositionRange starts;
};

// A watch's track in every recording of its collection, which of them have points to compare, and
// which have changed since its consumer was last sent them.
class TrackTable {
 public:
  // Where to begin in a recording that the table does not know.
  // kArrival is kCreation for a watch that is running. A recording may arrive with its early
  // points expired, which is reported but no error.
  enum class Origin : uint8_t { kPresentEnd, kFirstHeldPoint, kCreation, kArrival };

  struct Entry : SavedTrack {
    int64_t length = 0;  // The recording's.
    // Whether it is on its way from a point that the consumer did not choose, to the present end.
    bool catching_up = false;
    bool queued = false;
    bool unsent = false;
    bool listed = false;
  };
  using Row = std::pair<const std::string, Entry>;

  // `longest` is the longest pattern's length.
  TrackTable(int longest, bool skip_expired) : longest_(longest), skip_expired_(skip_expired) {}

  // Takes an entry of the consumer's cursor.
  void Restore(const std::string& id, SavedTrack saved);

  // Takes note of how a recording is now, and adds to `skipped` what has expired too early.
  // OUT_OF_RANGE if that includes points that the watch never reached, unless `skip_expired`.
  absl::Status Update(const RecordingState& state, Origin origin,
                      std::vector<SkippedStarts>& skipped);

  // Removes the recordings that are not among `all`, which Update has seen, and returns their ids.
  std::vector<std::string> KeepOnly(std::span<const RecordingState> all);

  // The next legs to advance: those that have waited longest, up to both limits. Call FinishLegs
  // once they are advanced, and change nothing in between.
  std::vector<WatchLeg> BeginLegs(size_t most_legs, int64_t most_points);
  void FinishLegs(std::span<const WatchLeg> legs);
  bool has_work() const { return !queue_.empty(); }

  // The entry that has been unsent for longest, which now counts as sent. There must be one.
  const Row& TakeUnsent();
  bool has_unsent() const { return !unsent_.empty(); }

  // Null if there is no such recording.
  const Entry* Find(const std::string& id) const;
  size_t size() const { return rows_.size(); }
  size_t MemoryBytes() const { return bytes_; }

  // The points that have yet to be compared.
  int64_t backlog() const { return backlog_; }

 private:
  Row& Add(const std::string& id);
  absl::Status SkipExpired(Row& row, int64_t first, std::vector<SkippedStarts>& skipped) const;
  void MarkUnsent(Row& row);
  // Adds an entry to the sums, or with -1 takes it off before it changes.
  void Count(const Row& row, int sign);

  const int longest_;
  const bool skip_expired_;
  absl::node_hash_map<std::string, Entry> rows_;
  std::deque<Row*> queue_;
  std::deque<Row*> unsent_;
  int64_t bytes_ = 0;
  int64_t backlog_ = 0;
};

}  // namespace warpkin::server::db
