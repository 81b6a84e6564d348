#include "server/store/sqlite/load_recordings.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "core/series/validate.h"
#include "server/store/sqlite/append_log.h"
#include "server/store/sqlite/recording_tables.h"

namespace warpkin::server {
namespace {

// A recording as far as it has been read.
struct Loading {
  explicit Loading(const RecordingRow& row)
      : recording(row.metadata, row.channels, row.clock, row.origin), stored_length(row.length) {}

  core::Recording recording;
  int64_t stored_length;
  bool intact = true;
};

// The buffers that every piece passes through.
struct PieceNumbers {
  std::vector<double> values;
  std::vector<double> times;
};

// False if the piece is damaged or out of place.
bool AddPiece(const Statement& piece, PieceNumbers& numbers, core::Recording& recording) {
  if (!piece.Intact()) return false;
  // Only the first piece may begin with points that have expired.
  const int64_t expired = recording.length() - piece.Integer(kStartColumn);
  const std::string_view points = piece.Bytes(kPiecePointsColumn);
  const std::string_view times = piece.Bytes(kTimesColumn);
  const size_t channel_bytes = points.size() / recording.channels();
  const size_t skipped = expired * sizeof(double);
  if (expired < 0 || (expired > 0 && recording.held() > 0) || skipped > channel_bytes) return false;
  numbers.values.clear();
  numbers.times.clear();
  for (int channel = 0; channel < recording.channels(); ++channel) {
    AppendNumbers(points.substr(channel * channel_bytes + skipped, channel_bytes - skipped),
                  numbers.values);
  }
  AppendNumbers(times.substr(std::min(skipped, times.size())), numbers.times);
  return recording.Append({numbers.values, recording.channels()}, numbers.times).ok();
}

// False if the changes do not join what the recording holds.
bool Replay(const LoggedChanges& changes, core::Recording& recording) {
  if (changes.first > recording.length()) {
    recording = core::Recording(recording.metadata(), recording.channels(), recording.clock(),
                                {recording.incarnation(), changes.first, changes.expired_time});
  }
  recording.Trim(changes.first);
  const LoggedPoints& added = changes.added;
  if (const int64_t from = recording.length(); added.end() > from) {
    if (added.start > from) return false;
    if (!recording.Append(added.ValuesFrom(from).view(), added.TimesFrom(from)).ok()) return false;
  }
  for (const LoggedPoints& fill : changes.fills) {
    if (fill.channels != recording.channels() || fill.end() > recording.length()) return false;
    const int64_t from = std::max(fill.start, recording.first());
    if (from < fill.end()) recording.FillGaps(from, fill.ValuesFrom(from).view());
  }
  return true;
}

// Whether the rows of the pieces take much room and time, beside their points.
bool Fragmented(int64_t pieces, int64_t bytes, int64_t recordings) {
  constexpr int64_t kLeastMeanBytes = 512;
  constexpr int64_t kPiecesToBear = 1'000;
  return pieces > kPiecesToBear + 2 * recordings + bytes / kLeastMeanBytes;
}

absl::Status ReadPieces(Connection& connection, const CollectionRow& collection,
                        std::vector<Loading>& all, Contents& contents) {
  absl::flat_hash_map<std::string, Loading*> by_id;
  for (Loading& loading : all) by_id[loading.recording.metadata().id] = &loading;
  WK_ASSIGN_OR_RETURN(
      Statement piece,
      connection.Prepare("SELECT * FROM " + collection.pieces_table() + " ORDER BY rowid"));
  PieceNumbers numbers;
  std::string id;
  int64_t pieces = 0;
  int64_t bytes = 0;
  WK_RETURN_IF_ERROR(ForEachRow(piece, [&] {
    id = piece.Bytes(kIdColumn);
    // A piece with a damaged id shows as missing from its recording.
    if (const auto found = by_id.find(id); found != by_id.end() && found->second->intact) {
      found->second->intact = AddPiece(piece, numbers, found->second->recording);
    }
    ++pieces;
    bytes += std::ssize(piece.Bytes(kPiecePointsColumn));
    return absl::OkStatus();
  }));
  contents.fragmented = Fragmented(pieces, bytes, std::ssize(all));
  return absl::OkStatus();
}

}  // namespace

absl::Status ReadRecordings(Connection& connection, const CollectionRow& collection,
                            ShardNumber shard, Contents& contents) {
  const std::string of_collection = " of collection " + core::Quoted(collection.name);
  std::vector<Loading> all;
  WK_ASSIGN_OR_RETURN(Statement row,
                      connection.Prepare("SELECT * FROM " + collection.recordings_table()));
  WK_RETURN_IF_ERROR(ForEachRow(row, [&] {
    if (const std::optional<RecordingRow> stored = RecordingRow::Read(row)) {
      if (shard.Holds(stored->metadata.id)) all.emplace_back(*stored);
    } else {
      contents.damaged.push_back("recording " + core::Quoted(row.Bytes(kIdColumn)) + of_collection);
    }
    return absl::OkStatus();
  }));
  WK_RETURN_IF_ERROR(ReadPieces(connection, collection, all, contents));

  LoggedRecordings logged;
  WK_ASSIGN_OR_RETURN(const int64_t damaged_appends,
                      ReadLog(connection, collection, INT64_MIN, INT64_MAX, logged));
  if (damaged_appends > 0) {
    // Without them, positions that a watch has passed would be used again.
    contents.intact.settings.incarnation = core::NewIncarnation();
    contents.damaged.push_back(
        absl::StrCat(damaged_appends, " of the latest appends", of_collection));
  }
  WK_ASSIGN_OR_RETURN(const LogExtent log, ReadLogExtent(connection, collection));
  contents.log_bytes = log.bytes();

  for (Loading& loading : all) {
    core::Recording& recording = loading.recording;
    const auto name = [&] {
      return "recording " + core::Quoted(recording.metadata().id) + of_collection;
    };
    if (!loading.intact || recording.length() != loading.stored_length) {
      contents.damaged.push_back(name());
      continue;
    }
    const auto changes = logged.extract(recording.incarnation());
    if (changes && !Replay(changes.mapped(), recording)) {
      contents.damaged.push_back(
          absl::StrCat("the points from position ", recording.length(), " on in ", name()));
    }
    contents.intact.recordings.push_back(std::make_shared<core::Recording>(std::move(recording)));
  }
  contents.log_holds_deleted = !logged.empty();
  return absl::OkStatus();
}

}  // namespace warpkin::server
