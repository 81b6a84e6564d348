#include "server/store/postgres/pieces.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "server/store/fields.h"
#include "server/store/postgres/rows.h"

namespace warpkin::server::postgres {
namespace {

constexpr int kValuesInPiece = 65'536;

// Negative numbers order the other way round than their bits.
int64_t FlipIfNegative(int64_t bits) {
  return bits < 0 ? bits ^ std::numeric_limits<int64_t>::max() : bits;
}

double TimeBefore(const core::Recording& recording, int64_t position) {
  if (recording.clock() == core::Clock::kNone) return -HUGE_VAL;
  return position == recording.first() ? recording.expired_time() : recording.TimeAt(position - 1);
}

// Moves the start of `pieces` past the row that it adds.
void AppendPieceRow(NewPieces& pieces, std::string& stream) {
  const core::Recording& recording = pieces.recording;
  const std::string& id = recording.metadata().id;
  const int64_t start = pieces.range.start;
  const int64_t stop = std::min(pieces.range.end, start + kValuesInPiece / recording.channels());
  const auto count = static_cast<int>(stop - start);
  core::Values values;
  std::vector<double> times;
  if (count > 0) values = recording.Read(start, count);
  if (count > 0 && !pieces.fills) times = recording.ReadTimes(start, count);
  AppendCopyRow(
      {pieces.version.key, HashOfId(id), pieces.version.sequence},
      {id, pieces.generation, start, stop, pieces.first, int64_t{pieces.fills},
       recording.channels(), EncodeTime(TimeBefore(recording, start)),
       EncodeTime(TimeBefore(recording, stop)), EncodeNumbers(values.data), EncodeNumbers(times)},
      stream);
  pieces.range.start = stop;
}

// `values` without their first `count` points.
core::Values Without(const core::Values& values, int64_t count) {
  core::Values rest{.channels = values.channels};
  for (int channel = 0; channel < values.channels; ++channel) {
    const std::span<const double> points = values.view().channel(channel).subspan(count);
    rest.data.insert(rest.data.end(), points.begin(), points.end());
  }
  return rest;
}

}  // namespace

// Adding 0 turns -0 into 0, which is the same time.
int64_t EncodeTime(double time) { return FlipIfNegative(EncodeNumber(time + 0.0)); }

double DecodeTime(int64_t code) { return DecodeNumber(FlipIfNegative(code)); }

absl::StatusOr<Piece> Piece::In(const Row& row) {
  if (!row.Intact("biiiiiiiibb")) return Damaged(CollectionKind::kRecordings, row.Bytes(0));
  return Piece{.id = row.Bytes(0),
               .generation = row.Integer(1),
               .range = {row.Integer(2), row.Integer(3)},
               .first = row.Integer(4),
               .fills = row.Integer(5) != 0,
               .channels = static_cast<int>(row.Integer(6)),
               .time_before = DecodeTime(row.Integer(7)),
               .last_time = DecodeTime(row.Integer(8)),
               .points = row.Bytes(9),
               .times = row.Bytes(10)};
}

core::Values Piece::ReadValues() const {
  core::Values values{.channels = channels};
  AppendNumbers(points, values.data);
  return values;
}

absl::Status Piece::AppendTo(core::Recording& recording) const {
  if (points.empty()) return absl::OkStatus();
  std::vector<double> its_times;
  AppendNumbers(times, its_times);
  const bool follows = range.start == recording.length();
  if (follows && recording.Append(ReadValues().view(), its_times).ok()) return absl::OkStatus();
  return Damaged(CollectionKind::kRecordings, id);
}

absl::Status WritePieces(Connection& connection, std::vector<NewPieces> all) {
  if (all.empty()) return absl::OkStatus();
  auto next = all.begin();
  return connection.CopyIn(CopyTarget("pieces", kPieceColumns), [&](std::string& stream) {
    if (next == all.end()) return;
    AppendPieceRow(*next, stream);
    if (next->range.start == next->range.end) ++next;
  });
}

absl::Status RecordingBuilder::Add(const Piece& piece) {
  if (piece.fills) {
    fills_.emplace_back(piece.range.start, piece.ReadValues());
    return absl::OkStatus();
  }
  first_ = std::max(first_, piece.first);
  if (piece.range.start > recording_.length()) {
    recording_ = EmptyAt(recording_, piece.range.start, piece.time_before);
  }
  return piece.AppendTo(recording_);
}

absl::StatusOr<core::RecordingPtr> RecordingBuilder::Finish(int64_t needed) && {
  const std::string& id = recording_.metadata().id;
  if (recording_.first() > std::max(first_, needed)) {
    return Damaged(CollectionKind::kRecordings, id);
  }
  recording_.Trim(first_);
  for (const auto& [start, values] : fills_) {
    const int64_t stop = start + values.length();
    if (stop > recording_.length()) return Damaged(CollectionKind::kRecordings, id);
    if (stop <= recording_.first()) continue;
    const int64_t held = std::max(start, recording_.first());
    recording_.FillGaps(held, Without(values, held - start).view());
  }
  return std::make_shared<const core::Recording>(std::move(recording_));
}

core::Recording EmptyAt(const core::Recording& like, int64_t position, double time) {
  return {like.metadata(), like.channels(), like.clock(), {like.incarnation(), position, time}};
}

absl::StatusOr<std::vector<core::RecordingPtr>> ReadPoints(Connection& connection,
                                                           std::span<const WantedPoints> wanted,
                                                           int64_t sequence,
                                                           const AdmitBytes& admit) {
  static const std::string sql = absl::StrCat(
      "SELECT found.*, number FROM unnest($1, $2) WITH ORDINALITY asked (its, wanted, number),"
      " LATERAL (SELECT ",
      kPieceColumns,
      " FROM pieces WHERE generation = its AND stop >= wanted AND born + 0 <= $3"
      " ORDER BY stop, start) found");
  constexpr size_t kNumberColumn = 12;
  std::vector<core::RecordingPtr> recordings;
  if (wanted.empty()) return recordings;
  std::vector<int64_t> generations;
  std::vector<int64_t> positions;
  std::vector<RecordingBuilder> builders;
  for (const WantedPoints& one : wanted) {
    generations.push_back(one.generation);
    positions.push_back(one.from);
    builders.emplace_back(one.empty);
  }
  WK_RETURN_IF_ERROR(connection.Query(sql, {generations, positions, sequence}, [&](const Row& row) {
    WK_ASSIGN_OR_RETURN(const Piece piece, Piece::In(row));
    if (admit) WK_RETURN_IF_ERROR(admit(piece.points.size()));
    return builders[row.Integer(kNumberColumn) - 1].Add(piece);
  }));
  for (size_t i = 0; i < builders.size(); ++i) {
    WK_ASSIGN_OR_RETURN(recordings.emplace_back(), std::move(builders[i]).Finish(positions[i]));
  }
  return recordings;
}

}  // namespace warpkin::server::postgres
