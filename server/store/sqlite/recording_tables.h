#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/store/sqlite/append_log.h"
#include "server/store/sqlite/connection.h"
#include "server/store/sqlite/format.h"

namespace warpkin::server {

// The current row of "SELECT * FROM recordings_N". Its pieces hold the positions from the first of
// `origin` up to `length`; the log may know of later ones.
struct RecordingRow {
  // Nothing if the row is damaged.
  static std::optional<RecordingRow> Read(const Statement& row);

  core::Metadata metadata;
  int channels = 1;
  core::Clock clock = core::Clock::kNone;
  int64_t length = 0;
  core::RecordingOrigin origin;
};

// Writes the tables `recordings_N` and `pieces_N` of one collection, within a transaction.
// A recording's pieces keep the order of their positions in the table, so one scan loads them all.
class RecordingTables {
 public:
  // Borrows both.
  RecordingTables(Connection& connection, const CollectionRow& collection)
      : connection_(connection), collection_(collection) {}

  absl::StatusOr<bool> Holds(const std::string& id);
  absl::Status Put(const core::Recording& recording);

  // Brings the stored recording's start and end up to those of `recording`.
  absl::Status Update(const core::Recording& recording);

  // Brings only its start up, and leaves to the log the points that are there.
  absl::Status Trim(const core::Recording& recording);

  // Takes in what the log says of it. Returns the bytes of points that it wrote.
  absl::StatusOr<int64_t> Merge(RecordingRow stored, const LoggedChanges& changes);

 private:
  // A stored piece: whole points from `start` on.
  struct Piece {
    int64_t end() const { return start + values.length(); }

    int64_t start = 0;
    core::Values values;
    std::vector<double> times;
  };

  // Prepared at its first use. In `sql`, $0 and $1 stand for the tables of recordings and pieces.
  absl::StatusOr<Statement*> Prepared(const char* sql);
  absl::Status Run(const char* sql, std::initializer_list<Field> fields);

  absl::StatusOr<RecordingRow> ReadRow(const std::string& id);
  absl::Status WriteRow(const char* sql, const RecordingRow& row);
  // Moves the row's start, and deletes or cuts the pieces before it.
  absl::Status Expire(RecordingRow& row, int64_t first, double expired_time);
  // Adds a piece at the row's end.
  absl::Status Extend(RecordingRow& row, core::ValuesView values, std::span<const double> times);
  absl::Status ExtendTo(RecordingRow& row, const core::Recording& recording);
  absl::Status Fill(const RecordingRow& row, std::span<const LoggedPoints> fills);

  // The positions of the last piece that starts at or before `position`; none if there is none.
  absl::StatusOr<core::PositionRange> RangeAt(const RecordingRow& row, int64_t position);
  absl::StatusOr<Piece> ReadPiece(const RecordingRow& row, int64_t start);
  absl::Status Overwrite(const RecordingRow& row, int64_t old_start, const Piece& piece);

  Connection& connection_;
  const CollectionRow& collection_;
  std::map<const char*, Statement> statements_;
  int64_t bytes_written_ = 0;
};

}  // namespace warpkin::server
