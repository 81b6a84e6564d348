#pragma once

// The table `appends_N`, which takes all small changes of one write in one row, whatever the number
// of recordings. Replaying an entry again changes nothing, so entries may stay after their points
// have reached the pieces.

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "server/store/sqlite/connection.h"
#include "server/store/sqlite/format.h"

namespace warpkin::server {

// Consecutive points of a recording.
struct LoggedPoints {
  int64_t end() const { return start + std::ssize(values) / channels; }
  // Those from `position` on.
  core::Values ValuesFrom(int64_t position) const;
  std::span<const double> TimesFrom(int64_t position) const;

  int64_t start = 0;
  int channels = 1;
  std::vector<double> values;  // Shaped [time][channel], so that entries join.
  std::vector<double> times;
};

// What the log says of one recording.
struct LoggedChanges {
  int64_t first = 0;
  double expired_time = -std::numeric_limits<double>::infinity();
  // Points before a break in the positions are left out: a large append has stored them.
  LoggedPoints added;
  std::vector<LoggedPoints> fills;
};

// By incarnation, which leaves the entries of a deleted or replaced recording without effect.
using LoggedRecordings = absl::flat_hash_map<int64_t, LoggedChanges>;

// The keys of a log's rows. They count bytes, so their range is the size of the log.
struct LogExtent {
  int64_t bytes() const { return end - start; }

  int64_t start = 0;
  int64_t end = 0;
  int64_t last_checksum = 0;  // Of the last row.
};

absl::StatusOr<LogExtent> ReadLogExtent(Connection& connection, const CollectionRow& collection);

// Whether the log still has the last row of `extent`.
absl::StatusOr<bool> LogHolds(Connection& connection, const CollectionRow& collection,
                              const LogExtent& extent);

// Adds the rows with keys from `start` up to `end` to `logged`. Returns how many were damaged.
absl::StatusOr<int64_t> ReadLog(Connection& connection, const CollectionRow& collection,
                                int64_t start, int64_t end, LoggedRecordings& logged);

absl::Status DeleteLogBefore(Connection& connection, const CollectionRow& collection, int64_t end);

// Adds rows to a log.
class LogWriter {
 public:
  // Borrows both. `extent` is the log's.
  LogWriter(Connection& connection, const CollectionRow& collection, const LogExtent& extent)
      : connection_(connection), collection_(collection), extent_(extent) {}

  // Each also notes where the recording now starts.
  absl::Status AddPoints(const core::Recording& recording, core::PositionRange range);
  absl::Status AddFill(const core::Recording& recording, core::PositionRange range);

  // Writes what is left, and returns the size of the log.
  absl::StatusOr<int64_t> Finish();

 private:
  absl::Status AddEntry(const core::Recording& recording, core::PositionRange range, int64_t kind);
  absl::Status WriteRow();

  Connection& connection_;
  const CollectionRow& collection_;
  LogExtent extent_;
  std::string row_;
  std::vector<int64_t> header_;  // Of the row's last entry.
  std::vector<double> numbers_;
};

}  // namespace warpkin::server
