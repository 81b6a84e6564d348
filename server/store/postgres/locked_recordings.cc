// The part of LockedCollection that is about recordings.
#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "core/series/retention.h"
#include "core/series/validate.h"
#include "server/store/fields.h"
#include "server/store/postgres/locked_collection.h"
#include "server/store/postgres/pieces.h"
#include "server/store/postgres/schema.h"

namespace warpkin::server::postgres {
namespace {

// Asks for a position in a recording by time.
struct Search {
  int64_t generation = 0;
  double time = 0;
  int64_t* position = nullptr;
};

// `sql` selects from `asked (its, its_time, its_position, number)`, and may use `count` as $4. Its
// first column is the number.
absl::Status RunSearches(Connection& connection, const std::string& sql,
                         const std::vector<Search>& searches, int64_t count,
                         absl::FunctionRef<void(const Search&, const Row&)> take) {
  if (searches.empty()) return absl::OkStatus();
  std::vector<int64_t> generations;
  std::vector<int64_t> times;
  std::vector<int64_t> positions;
  for (const Search& search : searches) {
    generations.push_back(search.generation);
    times.push_back(EncodeTime(search.time));
    positions.push_back(*search.position);
  }
  return connection.Query(sql, {generations, times, positions, count}, [&](const Row& row) {
    take(searches[row.Integer(0) - 1], row);
    return absl::OkStatus();
  });
}

// Lowers each position to the start of the piece that reaches the time, looking from the end.
absl::Status RewindToTimes(Connection& connection, const std::vector<Search>& searches) {
  constexpr char kSql[] = R"(
SELECT number, (SELECT stop FROM pieces WHERE generation = its AND fills = 0 AND last_time < its_time
                ORDER BY stop DESC LIMIT $4)
FROM unnest($1, $2, $3) WITH ORDINALITY asked (its, its_time, its_position, number))";
  return RunSearches(connection, kSql, searches, 1, [](const Search& search, const Row& row) {
    *search.position = std::min(*search.position, row.Integer(1));
  });
}

// Raises each position to the first with that time or a later one, or to the greatest integer. It
// reads few times at first, since a retention mostly moves on by few points.
absl::Status AdvanceToTimes(Connection& connection, std::vector<Search> searches) {
  constexpr char kSql[] = R"(
SELECT number, greatest(start, its_position),
  substring(times, (greatest(its_position - start, 0) * 8 + 1)::int, ($4 * 8)::int)
FROM unnest($1, $2, $3) WITH ORDINALITY asked (its, its_time, its_position, number)
  LEFT JOIN LATERAL (SELECT start, times FROM pieces WHERE generation = its AND stop > its_position
    AND stop > start AND fills = 0 AND last_time >= its_time ORDER BY stop LIMIT 1) found ON true)";
  constexpr int64_t kMostTimes = 65'536;
  for (int64_t count = 16; !searches.empty(); count = std::min(count * 16, kMostTimes)) {
    std::vector<Search> unfinished;
    const auto advance = [&](const Search& search, const Row& row) {
      std::vector<double> times;
      AppendNumbers(row.Bytes(2), times);
      const auto found = std::ranges::lower_bound(times, search.time);
      *search.position = row.Integer(1) + (found - times.begin());
      if (times.empty()) {
        *search.position = std::numeric_limits<int64_t>::max();
      } else if (found == times.end()) {
        unfinished.push_back(search);
      }
    };
    WK_RETURN_IF_ERROR(RunSearches(connection, kSql, searches, count, advance));
    searches = std::move(unfinished);
  }
  return absl::OkStatus();
}

}  // namespace

LockedCollection::Extent* LockedCollection::FindExtent(std::string_view id) {
  const auto found = extents_.find(absl::string_view(id.data(), id.size()));
  return found == extents_.end() ? nullptr : &found->second;
}

absl::Status LockedCollection::ReadExtents(const std::vector<std::string_view>& ids) {
  static const std::string sql =
      "SELECT found.*, first, stop, last_time, number FROM" +
      ByIds("recordings", kRecordingColumns) +
      "LEFT JOIN LATERAL (SELECT first, stop, last_time FROM pieces"
      " WHERE generation = found.generation ORDER BY stop DESC, first DESC LIMIT 1) last ON true";
  std::vector<std::string_view> unknown;
  for (const std::string_view id : ids) {
    if (FindExtent(id) == nullptr) unknown.push_back(id);
  }
  return QueryByIds(sql, unknown, [&](size_t index, const Row& row) -> absl::Status {
    WK_ASSIGN_OR_RETURN(RecordingRow recording, RecordingIn(row));
    extents_.emplace(unknown[index], Extent{std::move(recording), row.Integer(8), row.Integer(9),
                                            DecodeTime(row.Integer(10))});
    return absl::OkStatus();
  });
}

absl::StatusOr<std::vector<core::RecordingPtr>> LockedCollection::ReadEnds(
    std::span<const Touch> touches, const AdmitBytes& admit) {
  std::vector<std::string_view> ids;
  for (const Touch& touch : touches) ids.push_back(touch.id);
  WK_RETURN_IF_ERROR(ReadExtents(ids));
  std::vector<core::RecordingPtr> without_points;
  std::vector<WantedPoints> wanted;
  wanted.reserve(touches.size());  // The searches point into it.
  std::vector<Search> searches;
  for (const Touch& touch : touches) {
    const Extent* extent = FindExtent(touch.id);
    if (extent == nullptr) continue;
    const RecordingRow& row = extent->row;
    const bool by_time = touch.time <= extent->last_time;
    if (!by_time && touch.position >= extent->length) {
      without_points.push_back(std::make_shared<const core::Recording>(
          EmptyAt(row.empty, extent->length, extent->last_time)));
      continue;
    }
    wanted.push_back({row.empty, row.generation, std::min(touch.position, extent->length)});
    if (by_time) searches.push_back({row.generation, touch.time, &wanted.back().from});
  }
  WK_RETURN_IF_ERROR(RewindToTimes(connection_, searches));
  WK_ASSIGN_OR_RETURN(auto ends, ReadPoints(connection_, wanted, sequence_, admit));
  ends.insert(ends.end(), without_points.begin(), without_points.end());
  return ends;
}

absl::Status LockedCollection::ChangeRecordings(std::span<const RecordingChange> changes) {
  std::vector<std::string_view> ids;
  for (const RecordingChange& change : changes) ids.push_back(change.recording->metadata().id);
  WK_RETURN_IF_ERROR(ReadExtents(ids));

  // The caller could not trim points before the end that it had.
  const core::Retention& retention = head_.settings.retention;
  std::vector<int64_t> firsts(changes.size());
  std::vector<Search> searches;
  for (size_t i = 0; i < changes.size(); ++i) {
    const core::Recording& recording = *changes[i].recording;
    const Extent* extent = FindExtent(ids[i]);
    if (extent == nullptr)
      return absl::NotFoundError("there is no recording " + core::Quoted(ids[i]));
    firsts[i] = recording.first() > changes[i].old_first ? recording.first() : extent->first;
    if (firsts[i] == recording.first() || recording.length() == changes[i].old_length) continue;
    if (retention.points > 0)
      firsts[i] = std::max(firsts[i], recording.length() - retention.points);
    if (retention.time == 0) continue;
    searches.push_back(
        {extent->row.generation, core::EarliestTimeToKeep(retention, recording), &firsts[i]});
  }
  WK_RETURN_IF_ERROR(AdvanceToTimes(connection_, std::move(searches)));

  std::vector<NewPieces> pieces;
  for (size_t i = 0; i < changes.size(); ++i) {
    const core::Recording& recording = *changes[i].recording;
    Extent& extent = *FindExtent(ids[i]);
    const int64_t first = std::min(firsts[i], recording.first());
    Count(HashOfId(ids[i]), 0, (recording.length() - first) - (extent.length - extent.first));
    const int64_t generation = extent.row.generation;
    pieces.push_back({recording, head_.version, generation, changes[i].added(), first});
    for (const core::PositionRange& range : changes[i].filled) {
      pieces.push_back({recording, head_.version, generation, range, first, /*fills=*/true});
    }
    head_.expired_points += first - extent.first;
    extent.first = first;
    extent.length = recording.length();
    extent.last_time = recording.last_time();
  }
  return WritePieces(connection_, std::move(pieces));
}

absl::Status LockedCollection::FlushRecordings() {
  const std::vector<core::Recording> all = std::exchange(new_recordings_, {});
  std::map<std::string_view, const core::Recording*> latest;
  for (const core::Recording& recording : all) latest[recording.metadata().id] = &recording;
  std::vector<std::string_view> ids;
  for (const auto& [id, recording] : latest) ids.push_back(id);
  WK_RETURN_IF_ERROR(Delete(ids));
  std::vector<NewPieces> pieces;
  for (const auto& [id, recording] : latest) {
    const int64_t generation = core::NewIncarnation();
    const int64_t first = recording->first();
    const int64_t length = recording->length();
    Count(HashOfId(id), 1, recording->held());
    head_.expired_points += first;
    pieces.push_back({*recording, head_.version, generation, {first, length}, first});
    const RecordingRow row{EmptyAt(*recording, 0, -HUGE_VAL), generation};
    extents_.emplace(id, Extent{row, first, length, recording->last_time()});
  }
  WK_RETURN_IF_ERROR(WriteRecordingRows(ids));
  return WritePieces(connection_, std::move(pieces));
}

absl::Status LockedCollection::RelabelRecordings(std::span<const core::Metadata> entries) {
  std::vector<std::string_view> ids;
  for (const core::Metadata& entry : entries) ids.push_back(entry.id);
  WK_RETURN_IF_ERROR(ReadExtents(ids));
  ids.clear();
  for (const core::Metadata& entry : entries) {
    Extent* extent = FindExtent(entry.id);
    if (extent == nullptr) continue;
    extent->row.empty = extent->row.empty.WithMetadata(entry);
    ids.push_back(entry.id);
  }
  WK_RETURN_IF_ERROR(Kill(ids));
  return WriteRecordingRows(ids);
}

absl::Status LockedCollection::WriteRecordingRows(const std::vector<std::string_view>& ids) {
  if (ids.empty()) return absl::OkStatus();
  auto next = ids.begin();
  return connection_.CopyIn(CopyTarget("recordings", kRecordingColumns), [&](std::string& stream) {
    if (next == ids.end()) return;
    const RecordingRow& row = FindExtent(*next++)->row;
    AppendRecordingRow(Change(), row.empty, row.generation, stream);
  });
}

absl::Status LockedCollection::PutReceipt(const AppendReceipt& receipt) {
  return WriteReceipt(connection_, Change(), receipt);
}

}  // namespace warpkin::server::postgres
