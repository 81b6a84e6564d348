#include "server/store/sqlite/merger.h"

#include <algorithm>
#include <utility>

#include "common/status_macros.h"
#include "core/series/validate.h"
#include "server/store/sqlite/recording_tables.h"

namespace warpkin::server {
namespace {

// A merge costs a few row changes for each recording, so it waits until each has brought this much.
constexpr int64_t kDueBytesPerRecording = 4'096;
constexpr int64_t kMostDueBytes = int64_t{64} << 20;
// A merge for each of many deletes would cost too much.
constexpr std::chrono::seconds kTimeBetweenErasures(30);

// Each step holds up the store's writers for some milliseconds.
constexpr int64_t kBytesInStep = int64_t{2} << 20;
constexpr int64_t kBytesLikeReadingRow = 64;
constexpr int64_t kBytesLikeChangingRows = 1'024;

absl::Status DamagedLog(const std::string& collection) {
  return absl::DataLossError("an append to collection " + core::Quoted(collection) + " is damaged");
}

// Merges some of the recordings after `last_id`, and moves that on. Empties `waiting` at the end.
absl::Status MergeSome(Connection& connection, const CollectionRow& collection,
                       LoggedRecordings& waiting, std::string& last_id) {
  RecordingTables tables(connection, collection);
  WK_ASSIGN_OR_RETURN(Statement row,
                      connection.Prepare("SELECT * FROM " + collection.recordings_table() +
                                         " WHERE id > ? ORDER BY id"));
  const std::string after = last_id;
  row.Bind({after});
  for (int64_t work = 0; work < kBytesInStep && !waiting.empty(); work += kBytesLikeReadingRow) {
    WK_ASSIGN_OR_RETURN(const bool found, row.Next());
    if (!found) {
      waiting.clear();  // The rest were deleted or replaced.
      break;
    }
    // Even a row that seems to have no entries is checked, since its incarnation may be the damage.
    std::optional<RecordingRow> stored = RecordingRow::Read(row);
    if (!stored) return DamagedLog(collection.name);
    last_id = stored->metadata.id;
    const auto changes = waiting.extract(stored->origin.incarnation);
    if (!changes) continue;
    WK_ASSIGN_OR_RETURN(const int64_t written, tables.Merge(*std::move(stored), changes.mapped()));
    work += written + kBytesLikeChangingRows;
  }
  return absl::OkStatus();
}

}  // namespace

void Merger::NoteLoaded(const CollectionRow& collection, const Contents& contents) {
  NoteLogBytes(collection.name, contents.log_bytes);
  if (contents.log_holds_deleted) NoteDeletedPoints(collection.name);
  if (contents.fragmented) fragmented_.emplace_back(collection, contents.intact.recordings);
}

absl::Status Merger::JoinFragments(Connection& connection) {
  for (const auto& [collection, recordings] : fragmented_) {
    // Deleting them by id would read the table once for each recording.
    WK_RETURN_IF_ERROR(connection.RunScript("DELETE FROM " + collection.pieces_table()));
    RecordingTables tables(connection, collection);
    for (const auto& recording : recordings) WK_RETURN_IF_ERROR(tables.Put(*recording));
  }
  return absl::OkStatus();
}

void Merger::NoteLogBytes(const std::string& collection, int64_t bytes) {
  if (bytes >= kLeastDueBytes) logs_[collection].bytes = bytes;
}

void Merger::NoteDeletion(const std::string& collection) {
  const auto log = logs_.find(collection);
  if (log == logs_.end()) return;
  log->second.due_bytes = kLeastDueBytes;
  if (log->second.bytes < kLeastDueBytes) logs_.erase(log);
}

void Merger::NoteDeletedPoints(const std::string& collection) {
  erasures_.try_emplace(collection, next_erasure_);
}

std::string Merger::DueErasure() const {
  for (const auto& [name, due] : erasures_) {
    if (due <= Clock::now()) return name;
  }
  return "";
}

void Merger::Abandon() {
  merge_.reset();
  if (erasing()) NoteDeletedPoints(std::exchange(erasing_, std::string()));
}

Merger::Backlog Merger::backlog() const {
  int64_t times_due = merge_ || !DueErasure().empty() ? 1 : 0;
  for (const auto& [name, log] : logs_) times_due = std::max(times_due, log.bytes / log.due_bytes);
  return static_cast<Backlog>(std::min(times_due, static_cast<int64_t>(Backlog::kFull)));
}

int64_t Merger::BytesToReuse() const {
  int64_t bytes = 0;
  for (const auto& [name, log] : logs_) bytes += log.due_bytes;
  return bytes * static_cast<int64_t>(Backlog::kFull);
}

absl::Status Merger::Step(Connection& connection) {
  if (!merge_) return Begin(connection);
  const absl::StatusOr<CollectionRow> collection =
      FindCollectionRow(connection, merge_->collection, CollectionKind::kRecordings);
  bool same_log = false;
  if (collection.ok()) {
    WK_ASSIGN_OR_RETURN(same_log, LogHolds(connection, *collection, merge_->extent));
  }
  if (same_log) return Continue(connection, *collection, *merge_);
  Abandon();  // The collection was dropped, and perhaps made again.
  return absl::OkStatus();
}

absl::Status Merger::Begin(Connection& connection) {
  const auto urgency = [](const auto& entry) {
    return entry.second.bytes / entry.second.due_bytes;
  };
  erasing_ = DueErasure();
  if (!erasing() && logs_.empty()) return absl::OkStatus();
  const std::string name =
      erasing() ? erasing_ : std::ranges::max_element(logs_, {}, urgency)->first;
  if (erasing()) {
    erasures_.erase(name);
    next_erasure_ = Clock::now() + kTimeBetweenErasures;
  }
  const absl::StatusOr<CollectionRow> collection =
      FindCollectionRow(connection, name, CollectionKind::kRecordings);
  if (absl::IsNotFound(collection.status()) || absl::IsFailedPrecondition(collection.status())) {
    logs_.erase(name);
    return absl::OkStatus();
  }
  WK_RETURN_IF_ERROR(collection.status());
  WK_ASSIGN_OR_RETURN(const LogExtent extent, ReadLogExtent(connection, *collection));
  WK_ASSIGN_OR_RETURN(const int64_t recordings,
                      connection.Integer("SELECT count(*) FROM " + collection->recordings_table()));
  Log& log = logs_[name];
  log.bytes = extent.bytes();
  log.due_bytes = std::clamp(recordings * kDueBytesPerRecording, kLeastDueBytes, kMostDueBytes);
  if (log.bytes < (erasing() ? 1 : log.due_bytes)) return absl::OkStatus();
  merge_ = Merge{.collection = collection->name, .extent = extent, .read_up_to = extent.start};
  return absl::OkStatus();
}

absl::Status Merger::Continue(Connection& connection, const CollectionRow& collection,
                              Merge& merge) {
  if (merge.read_up_to < merge.extent.end) {
    const int64_t end = std::min(merge.read_up_to + kBytesInStep, merge.extent.end);
    WK_ASSIGN_OR_RETURN(const int64_t damaged,
                        ReadLog(connection, collection, merge.read_up_to, end, merge.waiting));
    merge.read_up_to = end;
    return damaged == 0 ? absl::OkStatus() : DamagedLog(collection.name);
  }
  if (!merge.waiting.empty())
    return MergeSome(connection, collection, merge.waiting, merge.last_id);
  WK_RETURN_IF_ERROR(DeleteLogBefore(connection, collection, merge.extent.end));
  WK_ASSIGN_OR_RETURN(const LogExtent rest, ReadLogExtent(connection, collection));
  logs_[collection.name].bytes = rest.bytes();
  merge_.reset();
  return absl::OkStatus();
}

}  // namespace warpkin::server
