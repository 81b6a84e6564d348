#include "server/store/sqlite/transaction.h"

#include <algorithm>
#include <optional>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "core/series/validate.h"
#include "server/store/sqlite/connection.h"
#include "server/store/sqlite/format.h"
#include "server/store/sqlite/receipts.h"
#include "server/store/sqlite/relabels.h"

namespace warpkin::server {
namespace {

constexpr int kValuesInPiece = 65'536;

absl::Status DeleteRows(Connection& connection, const std::string& table,
                        std::span<const std::string> ids) {
  WK_ASSIGN_OR_RETURN(Statement remove,
                      connection.Prepare("DELETE FROM " + table + " WHERE id = ?"));
  for (const std::string& id : ids) WK_RETURN_IF_ERROR(remove.Run({id}));
  return absl::OkStatus();
}

absl::StatusOr<int64_t> StoredLength(Connection& connection, const CollectionRow& collection,
                                     const std::string& id) {
  WK_ASSIGN_OR_RETURN(
      Statement row,
      connection.Prepare("SELECT * FROM " + collection.recordings_table() + " WHERE id = ?"));
  row.Bind({id});
  WK_ASSIGN_OR_RETURN(const bool found, row.Next());
  if (!found) return absl::NotFoundError("there is no recording " + core::Quoted(id));
  if (!row.Intact()) return absl::DataLossError("recording " + core::Quoted(id) + " is damaged");
  return row.Integer(kLengthColumn);
}

// Writes the recording's own row, and its points from `start` on.
absl::Status WriteRecording(Connection& connection, const CollectionRow& collection,
                            const core::Recording& recording, int64_t start) {
  const core::Metadata& metadata = recording.metadata();
  WK_ASSIGN_OR_RETURN(Statement put,
                      connection.Prepare("REPLACE INTO " + collection.recordings_table() +
                                         " VALUES (?,?,?,?,?,?,?)"));
  WK_RETURN_IF_ERROR(put.RunWithChecksum(
      {metadata.id, metadata.label, Blob{EncodeTags(metadata.tags)}, recording.channels(),
       kClockNames.Encode(recording.clock()), recording.length()}));

  WK_ASSIGN_OR_RETURN(Statement add, connection.Prepare("INSERT INTO " + collection.pieces_table() +
                                                        " VALUES (?,?,?,?,?)"));
  const int64_t piece_length = std::max(1, kValuesInPiece / recording.channels());
  std::vector<double> times;
  for (; start < recording.length(); start += piece_length) {
    const auto count = static_cast<int>(std::min(piece_length, recording.length() - start));
    times.clear();
    if (recording.clock() != core::Clock::kNone) {
      for (int i = 0; i < count; ++i) times.push_back(recording.TimeAt(start + i));
    }
    const core::Values values = recording.Read(start, count);
    WK_RETURN_IF_ERROR(add.RunWithChecksum(
        {metadata.id, start, EncodeNumbers(values.data), EncodeNumbers(times)}));
  }
  return absl::OkStatus();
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
  WK_RETURN_IF_ERROR(connection_.Run("DELETE FROM collections WHERE key = ?", {collection.key}));
  return connection_.RunScript(collection.DropTablesSql());
}

absl::Status SqliteTransaction::ChangeSettings(std::string_view name,
                                               const core::Settings& settings) {
  WK_ASSIGN_OR_RETURN(CollectionRow collection, FindCollectionRow(connection_, name));
  collection.settings = settings;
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
  return ForgetRelabels(connection_, row, series.size(),
                        [&](size_t i) -> std::string_view { return series[i]->id; });
}

absl::Status SqliteTransaction::DeleteSeries(std::string_view collection,
                                             std::span<const std::string> ids) {
  WK_ASSIGN_OR_RETURN(const CollectionRow row,
                      FindCollectionRow(connection_, collection, CollectionKind::kSeries));
  WK_RETURN_IF_ERROR(DeleteRows(connection_, row.series_table(), ids));
  return ForgetRelabels(connection_, row, ids.size(),
                        [&](size_t i) -> std::string_view { return ids[i]; });
}

absl::Status SqliteTransaction::Relabel(std::string_view collection,
                                        std::span<const core::Metadata> entries) {
  WK_ASSIGN_OR_RETURN(const CollectionRow row, FindCollectionRow(connection_, collection));
  return row.kind == CollectionKind::kSeries ? RelabelSeries(connection_, row, entries)
                                             : RelabelRecordings(connection_, row, entries);
}

absl::Status SqliteTransaction::PutRecording(std::string_view collection,
                                             const core::Recording& recording) {
  WK_ASSIGN_OR_RETURN(const CollectionRow row,
                      FindCollectionRow(connection_, collection, CollectionKind::kRecordings));
  WK_RETURN_IF_ERROR(DeleteRows(connection_, row.pieces_table(), {&recording.metadata().id, 1}));
  return WriteRecording(connection_, row, recording, 0);
}

absl::Status SqliteTransaction::DeleteRecordings(std::string_view collection,
                                                 std::span<const std::string> ids) {
  WK_ASSIGN_OR_RETURN(const CollectionRow row,
                      FindCollectionRow(connection_, collection, CollectionKind::kRecordings));
  WK_RETURN_IF_ERROR(DeleteRows(connection_, row.pieces_table(), ids));
  return DeleteRows(connection_, row.recordings_table(), ids);
}

absl::Status SqliteTransaction::AppendRecording(std::string_view collection,
                                                const core::Recording& grown) {
  WK_ASSIGN_OR_RETURN(const CollectionRow row,
                      FindCollectionRow(connection_, collection, CollectionKind::kRecordings));
  WK_ASSIGN_OR_RETURN(const int64_t stored, StoredLength(connection_, row, grown.metadata().id));
  if (grown.length() < stored) {
    return absl::FailedPreconditionError(absl::StrCat(
        "recording ", core::Quoted(grown.metadata().id), " already has ", stored, " points"));
  }
  return WriteRecording(connection_, row, grown, stored);
}

absl::Status SqliteTransaction::PutReceipt(std::string_view collection,
                                           const AppendReceipt& receipt) {
  WK_ASSIGN_OR_RETURN(const CollectionRow row,
                      FindCollectionRow(connection_, collection, CollectionKind::kRecordings));
  WK_RETURN_IF_ERROR(
      ForgetReceiptsNear(connection_, row, receipt.token, sequence_ - kWritesToKeepReceipt));
  return WriteReceipt(connection_, row, receipt, sequence_);
}

}  // namespace warpkin::server
