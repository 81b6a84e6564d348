#include "server/store/sqlite/transaction.h"

#include <algorithm>

#include "common/status_macros.h"
#include "core/series/validate.h"
#include "server/store/sqlite/append_log.h"
#include "server/store/sqlite/connection.h"
#include "server/store/sqlite/format.h"
#include "server/store/sqlite/receipts.h"
#include "server/store/sqlite/recording_tables.h"
#include "server/store/sqlite/removals.h"

namespace warpkin::server {
namespace {

absl::Status DeleteRows(Connection& connection, const std::string& table,
                        std::span<const std::string> ids) {
  WK_ASSIGN_OR_RETURN(Statement remove,
                      connection.Prepare("DELETE FROM " + table + " WHERE id = ?"));
  for (const std::string& id : ids) WK_RETURN_IF_ERROR(remove.Run({id}));
  return absl::OkStatus();
}

// Whether a change is worth the rows that it takes to go straight into the recording's pieces.
bool IsLarge(const RecordingChange& change) {
  constexpr int64_t kManyValuesAdded = 512;
  constexpr int64_t kManyValuesExpired = 4'096;
  const core::Recording& recording = *change.recording;
  const core::PositionRange added = change.added();
  return (added.end - added.start) * recording.channels() >= kManyValuesAdded ||
         (recording.first() - change.old_first) * recording.channels() >= kManyValuesExpired;
}

bool OnlyTrims(const RecordingChange& change) {
  return change.recording->length() == change.old_length && change.filled.empty();
}

}  // namespace

absl::Status SqliteTransaction::CreateCollection(std::string_view name, CollectionKind kind,
                                                 const core::Settings& settings) {
  const absl::Status lookup = FindCollectionRow(connection_, name).status();
  if (lookup.ok()) return absl::AlreadyExistsError("collection " + core::Quoted(name) + " exists");
  if (!absl::IsNotFound(lookup)) return lookup;
  WK_ASSIGN_OR_RETURN(const int64_t last_key,
                      connection_.Integer("SELECT max(key) FROM collections"));
  const CollectionRow collection{last_key + 1, std::string(name), kind, settings};
  WK_RETURN_IF_ERROR(WriteCollectionRow(connection_, collection));
  return connection_.RunScript(collection.CreateTablesSql());
}

absl::Status SqliteTransaction::DropCollection(std::string_view name) {
  WK_ASSIGN_OR_RETURN(const CollectionRow collection, FindCollectionRow(connection_, name));
  merger_.NoteDeletion(collection.name);
  return RunDelete(/*zeroed=*/false, [&] {
    WK_RETURN_IF_ERROR(connection_.Run("DELETE FROM collections WHERE key = ?", {collection.key}));
    return connection_.RunScript(collection.DropTablesSql());
  });
}

absl::Status SqliteTransaction::ChangeSettings(std::string_view name,
                                               const core::Settings& settings) {
  WK_ASSIGN_OR_RETURN(CollectionRow collection, FindCollectionRow(connection_, name));
  collection.settings = settings;
  ++rows_changed_by_deletes_;  // The row takes no more room, and a new retention comes with trims.
  return WriteCollectionRow(connection_, collection);
}

absl::Status SqliteTransaction::PutSeries(std::string_view collection,
                                          std::span<const core::SeriesPtr> series) {
  WK_ASSIGN_OR_RETURN(const CollectionRow row,
                      FindCollectionRow(connection_, collection, CollectionKind::kSeries));
  WK_ASSIGN_OR_RETURN(Statement put, connection_.Prepare("REPLACE INTO " + row.series_table() +
                                                         " VALUES (?,?,?,?,?,?)"));
  for (const core::SeriesPtr& one : series) {
    WK_RETURN_IF_ERROR(
        put.RunWithChecksum({one->id, one->label, Blob{EncodeTags(one->tags)}, one->values.channels,
                             EncodeNumbers(one->values.data)}));
  }
  return absl::OkStatus();
}

absl::Status SqliteTransaction::DeleteSeries(std::string_view collection,
                                             std::span<const std::string> ids) {
  WK_ASSIGN_OR_RETURN(const CollectionRow row,
                      FindCollectionRow(connection_, collection, CollectionKind::kSeries));
  return DeleteItems(row, ids, [&] { return DeleteRows(connection_, row.series_table(), ids); });
}

absl::Status SqliteTransaction::Relabel(std::string_view collection,
                                        std::span<const core::Metadata> entries) {
  WK_ASSIGN_OR_RETURN(const CollectionRow row, FindCollectionRow(connection_, collection));
  const std::string table = row.items_table();
  WK_ASSIGN_OR_RETURN(Statement stored,
                      connection_.Prepare("SELECT * FROM " + table + " WHERE id = ?"));
  WK_ASSIGN_OR_RETURN(Statement update,
                      connection_.Prepare("UPDATE " + table +
                                          " SET label = ?, tags = ?, checksum = ? WHERE id = ?"));
  for (const core::Metadata& entry : entries) {
    stored.Bind({entry.id});
    WK_ASSIGN_OR_RETURN(const bool found, stored.Next());
    if (!found) continue;
    // A new checksum would cover up the damage.
    if (!stored.Intact()) {
      return absl::DataLossError(core::Quoted(entry.id) + " is damaged on disk");
    }
    const std::string tags = EncodeTags(entry.tags);
    const int64_t checksum = stored.ChecksumWith({entry.id, entry.label, Blob{tags}});
    WK_RETURN_IF_ERROR(update.Run({entry.label, Blob{tags}, checksum, entry.id}));
  }
  return absl::OkStatus();
}

absl::Status SqliteTransaction::PutRecording(std::string_view collection,
                                             const core::Recording& recording) {
  WK_ASSIGN_OR_RETURN(const CollectionRow row,
                      FindCollectionRow(connection_, collection, CollectionKind::kRecordings));
  RecordingTables tables(connection_, row);
  WK_ASSIGN_OR_RETURN(const bool replaces, tables.Holds(recording.metadata().id));
  if (replaces) merger_.NoteDeletedPoints(row.name);
  return tables.Put(recording);
}

absl::Status SqliteTransaction::DeleteRecordings(std::string_view collection,
                                                 std::span<const std::string> ids) {
  WK_ASSIGN_OR_RETURN(const CollectionRow row,
                      FindCollectionRow(connection_, collection, CollectionKind::kRecordings));
  merger_.NoteDeletion(row.name);
  merger_.NoteDeletedPoints(row.name);
  return DeleteItems(row, ids, [&] {
    WK_RETURN_IF_ERROR(DeleteRows(connection_, row.pieces_table(), ids));
    return DeleteRows(connection_, row.recordings_table(), ids);
  });
}

absl::Status SqliteTransaction::ChangeRecordings(std::string_view collection,
                                                 std::span<const RecordingChange> changes) {
  WK_ASSIGN_OR_RETURN(const CollectionRow row,
                      FindCollectionRow(connection_, collection, CollectionKind::kRecordings));
  if (changes.empty() || !std::ranges::all_of(changes, OnlyTrims)) {
    return StoreChanges(row, changes);
  }
  merger_.NoteDeletedPoints(row.name);
  return RunDelete(deletes_ == Deletes::kZeroed, [&]() -> absl::Status {
    if (deletes_ != Deletes::kNoted) return StoreChanges(row, changes);
    // Entries in the log would use up the reserve and free nothing.
    RecordingTables tables(connection_, row);
    for (const RecordingChange& change : changes) {
      WK_RETURN_IF_ERROR(tables.Trim(*change.recording));
    }
    return absl::OkStatus();
  });
}

absl::Status SqliteTransaction::StoreChanges(const CollectionRow& row,
                                             std::span<const RecordingChange> changes) {
  WK_ASSIGN_OR_RETURN(const LogExtent extent, ReadLogExtent(connection_, row));
  LogWriter log(connection_, row, extent);
  RecordingTables tables(connection_, row);
  for (const RecordingChange& change : changes) {
    const core::Recording& recording = *change.recording;
    WK_RETURN_IF_ERROR(IsLarge(change) ? tables.Update(recording)
                                       : log.AddPoints(recording, change.added()));
    for (const core::PositionRange& range : change.filled) {
      WK_RETURN_IF_ERROR(log.AddFill(recording, range));
    }
  }
  WK_ASSIGN_OR_RETURN(const int64_t log_bytes, log.Finish());
  merger_.NoteLogBytes(row.name, log_bytes);
  return absl::OkStatus();
}

absl::Status SqliteTransaction::PutReceipt(std::string_view collection,
                                           const AppendReceipt& receipt) {
  WK_ASSIGN_OR_RETURN(const CollectionRow row,
                      FindCollectionRow(connection_, collection, CollectionKind::kRecordings));
  WK_RETURN_IF_ERROR(
      ForgetReceiptsNear(connection_, row, receipt.token, sequence_ - kWritesToKeepReceipt));
  return WriteReceipt(connection_, row, receipt, sequence_);
}

absl::Status SqliteTransaction::RunDelete(bool zeroed,
                                          absl::FunctionRef<absl::Status()> statements) {
  deleted_ = true;
  const int64_t rows_before = connection_.ChangedRows();
  if (!zeroed) WK_RETURN_IF_ERROR(connection_.ZeroFreedPages(false));
  absl::Status status = statements();
  if (!zeroed) status.Update(connection_.ZeroFreedPages(true));
  rows_changed_by_deletes_ += connection_.ChangedRows() - rows_before;
  return status;
}

absl::Status SqliteTransaction::DeleteItems(const CollectionRow& row,
                                            std::span<const std::string> ids,
                                            absl::FunctionRef<absl::Status()> statements) {
  return RunDelete(deletes_ == Deletes::kZeroed, [&] {
    return deletes_ == Deletes::kNoted ? NoteRemovals(connection_, row, ids) : statements();
  });
}

}  // namespace warpkin::server
