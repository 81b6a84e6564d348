#include "server/store/sqlite/recording_tables.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "absl/strings/substitute.h"
#include "common/status_macros.h"
#include "core/series/validate.h"
#include "server/store/sqlite/load.h"

namespace warpkin::server {
namespace {

constexpr int kValuesInPiece = 65'536;
// A last piece with fewer is rewritten with the points that follow it.
constexpr int kValuesInSmallPiece = 96;
// A piece that is half expired is cut if that frees this many.
constexpr int kValuesWorthCutting = 1'024;

constexpr char kSelectRow[] = "SELECT * FROM $0 WHERE id = ?";
constexpr char kPutRow[] = "REPLACE INTO $0 VALUES (?,?,?,?,?,?,?,?,?,?)";
constexpr char kUpdateRow[] =
    "UPDATE $0 SET length = ?6, first = ?7, expired_time = ?8, checksum = ?10 WHERE id = ?1";

constexpr char kSelectRange[] =
    "SELECT start, length(points) FROM $1 WHERE id = ? AND start <= ? ORDER BY start DESC LIMIT 1";
constexpr char kSelectPiece[] = "SELECT * FROM $1 WHERE id = ? AND start = ?";
constexpr char kInsertPiece[] = "INSERT INTO $1 VALUES (?,?,?,?,?)";
constexpr char kUpdatePiece[] =
    "UPDATE $1 SET start = ?2, points = ?3, times = ?4, checksum = ?5 WHERE id = ?1 AND start = ?6";
constexpr char kDeletePieces[] = "DELETE FROM $1 WHERE id = ? AND start >= ? AND start < ?";

absl::Status Damaged(const std::string& id) {
  return absl::DataLossError("recording " + core::Quoted(id) + " is damaged");
}

// On each channel, the points of `head` from `first` on, and then all of `tail`.
core::Values Joined(core::ValuesView head, int64_t first, core::ValuesView tail) {
  core::Values joined{.channels = head.channels};
  for (int channel = 0; channel < head.channels; ++channel) {
    for (const auto part : {head.channel(channel).subspan(first), tail.channel(channel)}) {
      joined.data.insert(joined.data.end(), part.begin(), part.end());
    }
  }
  return joined;
}

}  // namespace

std::optional<RecordingRow> RecordingRow::Read(const Statement& row) {
  std::optional<core::Metadata> metadata = ReadMetadata(row);
  const std::optional<core::Clock> clock = kClockNames.Decode(row.Bytes(kClockColumn));
  if (!metadata || !clock) return std::nullopt;
  return RecordingRow{.metadata = *std::move(metadata),
                      .channels = static_cast<int>(row.Integer(kChannelsColumn)),
                      .clock = *clock,
                      .length = row.Integer(kLengthColumn),
                      .origin = {.incarnation = row.Integer(kIncarnationColumn),
                                 .first = row.Integer(kFirstColumn),
                                 .expired_time = DecodeNumber(row.Integer(kExpiredTimeColumn))}};
}

absl::StatusOr<bool> RecordingTables::Holds(const std::string& id) {
  WK_ASSIGN_OR_RETURN(Statement* const select, Prepared(kSelectRow));
  select->Bind({id});
  absl::StatusOr<bool> found = select->Next();
  select->Bind({});
  return found;
}

absl::Status RecordingTables::Put(const core::Recording& recording) {
  RecordingRow row{recording.metadata(),
                   recording.channels(),
                   recording.clock(),
                   recording.first(),
                   {recording.incarnation(), recording.first(), recording.expired_time()}};
  WK_RETURN_IF_ERROR(Run(kDeletePieces, {row.metadata.id, int64_t{0}, INT64_MAX}));
  WK_RETURN_IF_ERROR(ExtendTo(row, recording));
  return WriteRow(kPutRow, row);
}

absl::Status RecordingTables::Update(const core::Recording& recording) {
  WK_ASSIGN_OR_RETURN(RecordingRow row, ReadRow(recording.metadata().id));
  WK_RETURN_IF_ERROR(Expire(row, recording.first(), recording.expired_time()));
  WK_RETURN_IF_ERROR(ExtendTo(row, recording));
  return WriteRow(kUpdateRow, row);
}

absl::Status RecordingTables::Trim(const core::Recording& recording) {
  WK_ASSIGN_OR_RETURN(RecordingRow row, ReadRow(recording.metadata().id));
  WK_RETURN_IF_ERROR(Expire(row, recording.first(), recording.expired_time()));
  return WriteRow(kUpdateRow, row);
}

absl::StatusOr<int64_t> RecordingTables::Merge(RecordingRow stored, const LoggedChanges& changes) {
  bytes_written_ = 0;
  WK_RETURN_IF_ERROR(Expire(stored, changes.first, changes.expired_time));
  const LoggedPoints& added = changes.added;
  if (added.end() > stored.length) {
    if (added.start > stored.length || added.channels != stored.channels) {
      return Damaged(stored.metadata.id);
    }
    const core::Values values = added.ValuesFrom(stored.length);
    WK_RETURN_IF_ERROR(Extend(stored, values.view(), added.TimesFrom(stored.length)));
  }
  WK_RETURN_IF_ERROR(Fill(stored, changes.fills));
  WK_RETURN_IF_ERROR(WriteRow(kUpdateRow, stored));
  return bytes_written_;
}

absl::StatusOr<Statement*> RecordingTables::Prepared(const char* sql) {
  if (const auto found = statements_.find(sql); found != statements_.end()) return &found->second;
  WK_ASSIGN_OR_RETURN(Statement statement,
                      connection_.Prepare(absl::Substitute(sql, collection_.recordings_table(),
                                                           collection_.pieces_table())));
  return &statements_.emplace(sql, std::move(statement)).first->second;
}

absl::Status RecordingTables::Run(const char* sql, std::initializer_list<Field> fields) {
  WK_ASSIGN_OR_RETURN(Statement* const statement, Prepared(sql));
  return statement->Run(fields);
}

absl::StatusOr<RecordingRow> RecordingTables::ReadRow(const std::string& id) {
  WK_ASSIGN_OR_RETURN(Statement* const select, Prepared(kSelectRow));
  select->Bind({id});
  WK_ASSIGN_OR_RETURN(const bool found, select->Next());
  if (!found) return absl::NotFoundError("there is no recording " + core::Quoted(id));
  std::optional<RecordingRow> row = RecordingRow::Read(*select);
  if (!row) return Damaged(id);
  return *std::move(row);
}

absl::Status RecordingTables::WriteRow(const char* sql, const RecordingRow& row) {
  WK_ASSIGN_OR_RETURN(Statement* const write, Prepared(sql));
  const core::Metadata& metadata = row.metadata;
  return write->RunWithChecksum({metadata.id, metadata.label, Blob{EncodeTags(metadata.tags)},
                                 row.channels, kClockNames.Encode(row.clock), row.length,
                                 row.origin.first, EncodeNumber(row.origin.expired_time),
                                 row.origin.incarnation});
}

absl::Status RecordingTables::Expire(RecordingRow& row, int64_t first, double expired_time) {
  if (first <= row.origin.first) return absl::OkStatus();
  row.origin.first = first;
  row.origin.expired_time = expired_time;
  row.length = std::max(row.length, first);
  WK_ASSIGN_OR_RETURN(const core::PositionRange oldest, RangeAt(row, first));
  const int64_t kept = oldest.end > first ? oldest.start : first;
  WK_RETURN_IF_ERROR(Run(kDeletePieces, {row.metadata.id, int64_t{0}, kept}));
  const int64_t expired = first - kept;
  if (expired < oldest.end - first || expired * row.channels < kValuesWorthCutting) {
    return absl::OkStatus();
  }
  WK_ASSIGN_OR_RETURN(Piece piece, ReadPiece(row, oldest.start));
  piece.start = first;
  piece.values = Joined(piece.values.view(), expired, {.channels = row.channels});
  if (!piece.times.empty()) piece.times.erase(piece.times.begin(), piece.times.begin() + expired);
  return Overwrite(row, oldest.start, piece);
}

absl::Status RecordingTables::Extend(RecordingRow& row, core::ValuesView values,
                                     std::span<const double> times) {
  const std::string& id = row.metadata.id;
  int64_t start = row.length;
  row.length += values.length();
  Piece joined;
  if (start > row.origin.first) {
    WK_ASSIGN_OR_RETURN(const core::PositionRange last, RangeAt(row, start));
    if ((last.end - last.start) * row.channels < kValuesInSmallPiece) {
      WK_ASSIGN_OR_RETURN(joined, ReadPiece(row, last.start));
      WK_RETURN_IF_ERROR(Run(kDeletePieces, {id, last.start, last.end}));
      joined.values = Joined(joined.values.view(), 0, values);
      joined.times.insert(joined.times.end(), times.begin(), times.end());
      start = last.start;
      values = joined.values.view();
      times = joined.times;
    }
  }
  bytes_written_ += static_cast<int64_t>(values.data.size_bytes() + times.size_bytes());
  WK_ASSIGN_OR_RETURN(Statement* const insert, Prepared(kInsertPiece));
  return insert->RunWithChecksum({id, start, EncodeNumbers(values.data), EncodeNumbers(times)});
}

absl::Status RecordingTables::ExtendTo(RecordingRow& row, const core::Recording& recording) {
  const int64_t piece_length = kValuesInPiece / row.channels;
  while (row.length < recording.length()) {
    const auto count = static_cast<int>(std::min(piece_length, recording.length() - row.length));
    const core::Values values = recording.Read(row.length, count);
    WK_RETURN_IF_ERROR(Extend(row, values.view(), recording.ReadTimes(row.length, count)));
  }
  return absl::OkStatus();
}

absl::Status RecordingTables::Fill(const RecordingRow& row, std::span<const LoggedPoints> fills) {
  std::vector<const LoggedPoints*> in_order;
  for (const LoggedPoints& fill : fills) in_order.push_back(&fill);
  std::ranges::sort(in_order, {}, &LoggedPoints::start);
  std::optional<Piece> piece;  // Written back once the fills have left it.
  for (const LoggedPoints* fill : in_order) {
    if (fill->channels != row.channels) return Damaged(row.metadata.id);
    for (int64_t at = std::max(fill->start, row.origin.first); at < fill->end(); ++at) {
      if (!piece || at < piece->start || at >= piece->end()) {
        if (piece) WK_RETURN_IF_ERROR(Overwrite(row, piece->start, *piece));
        WK_ASSIGN_OR_RETURN(const core::PositionRange range, RangeAt(row, at));
        if (at >= range.end) return Damaged(row.metadata.id);
        WK_ASSIGN_OR_RETURN(piece, ReadPiece(row, range.start));
      }
      const int64_t length = piece->values.length();
      for (int channel = 0; channel < row.channels; ++channel) {
        double& held = piece->values.data[channel * length + at - piece->start];
        if (std::isnan(held)) held = fill->values[(at - fill->start) * row.channels + channel];
      }
    }
  }
  return piece ? Overwrite(row, piece->start, *piece) : absl::OkStatus();
}

absl::StatusOr<core::PositionRange> RecordingTables::RangeAt(const RecordingRow& row,
                                                             int64_t position) {
  WK_ASSIGN_OR_RETURN(Statement* const select, Prepared(kSelectRange));
  select->Bind({row.metadata.id, position});
  WK_ASSIGN_OR_RETURN(const bool found, select->Next());
  if (!found) return core::PositionRange();
  const int64_t points = select->Integer(1) / static_cast<int64_t>(row.channels * sizeof(double));
  const core::PositionRange range{select->Integer(0), select->Integer(0) + points};
  select->Bind({});  // An open cursor would slow down each change to its table.
  return range;
}

absl::StatusOr<RecordingTables::Piece> RecordingTables::ReadPiece(const RecordingRow& row,
                                                                  int64_t start) {
  WK_ASSIGN_OR_RETURN(Statement* const select, Prepared(kSelectPiece));
  select->Bind({row.metadata.id, start});
  WK_ASSIGN_OR_RETURN(const bool found, select->Next());
  if (!found || !select->Intact()) return Damaged(row.metadata.id);
  Piece piece{.start = start, .values = {.channels = row.channels}};
  AppendNumbers(select->Bytes(kPiecePointsColumn), piece.values.data);
  AppendNumbers(select->Bytes(kTimesColumn), piece.times);
  select->Bind({});
  return piece;
}

absl::Status RecordingTables::Overwrite(const RecordingRow& row, int64_t old_start,
                                        const Piece& piece) {
  const Blob points = EncodeNumbers(piece.values.data);
  const Blob times = EncodeNumbers(piece.times);
  bytes_written_ += std::ssize(points.bytes) + std::ssize(times.bytes);
  const int64_t checksum = Checksum({row.metadata.id, piece.start, points, times});
  return Run(kUpdatePiece, {row.metadata.id, piece.start, points, times, checksum, old_start});
}

}  // namespace warpkin::server
