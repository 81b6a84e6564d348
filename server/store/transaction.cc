#include <algorithm>
#include <optional>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "core/series/validate.h"
#include "server/store/database.h"
#include "server/store/format.h"
#include "server/store/receipts.h"
#include "server/store/store.h"

namespace warpkin::server {
namespace {

constexpr int kValuesInPiece = 65'536;

absl::Status DeleteRows(Database& database, const std::string& table,
                        std::span<const std::string> ids) {
  WK_ASSIGN_OR_RETURN(Statement remove, database.Prepare("DELETE FROM " + table + " WHERE id = ?"));
  for (const std::string& id : ids) WK_RETURN_IF_ERROR(remove.Run({id}));
  return absl::OkStatus();
}

absl::StatusOr<int64_t> StoredLength(Database& database, const CollectionRow& collection,
                                     const std::string& id) {
  WK_ASSIGN_OR_RETURN(
      Statement row,
      database.Prepare("SELECT * FROM " + collection.recordings_table() + " WHERE id = ?"));
  row.Bind({id});
  WK_ASSIGN_OR_RETURN(const bool found, row.Next());
  if (!found) return absl::NotFoundError("there is no recording " + core::Quoted(id));
  if (!row.Intact()) return absl::DataLossError("recording " + core::Quoted(id) + " is damaged");
  return row.Integer(kLengthColumn);
}

// Writes the recording's own row, and its points from `start` on.
absl::Status WriteRecording(Database& database, const CollectionRow& collection,
                            const core::Recording& recording, int64_t start) {
  const core::Metadata& metadata = recording.metadata();
  WK_ASSIGN_OR_RETURN(Statement put,
                      database.Prepare("REPLACE INTO " + collection.recordings_table() +
                                       " VALUES (?,?,?,?,?,?,?)"));
  WK_RETURN_IF_ERROR(put.RunWithChecksum({metadata.id, metadata.label,
                                          Blob{EncodeTags(metadata.tags)}, recording.channels(),
                                          ClockName(recording.clock()), recording.length()}));

  WK_ASSIGN_OR_RETURN(Statement add, database.Prepare("INSERT INTO " + collection.pieces_table() +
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

absl::Status Transaction::CreateCollection(std::string_view name, StoredKind kind,
                                           const core::Settings& settings) {
  const absl::Status lookup = FindCollectionRow(database_, name).status();
  if (lookup.ok()) return absl::AlreadyExistsError("collection " + core::Quoted(name) + " exists");
  if (!absl::IsNotFound(lookup)) return lookup;
  WK_ASSIGN_OR_RETURN(const int64_t last_key,
                      database_.Integer("SELECT max(key) FROM collections"));
  const CollectionRow collection{last_key + 1, std::string(name), kind, settings};
  WK_RETURN_IF_ERROR(WriteCollectionRow(database_, collection));
  return database_.RunScript(collection.CreateTablesSql());
}

absl::Status Transaction::DropCollection(std::string_view name) {
  WK_ASSIGN_OR_RETURN(const CollectionRow collection, FindCollectionRow(database_, name));
  WK_RETURN_IF_ERROR(database_.Run("DELETE FROM collections WHERE key = ?", {collection.key}));
  return database_.RunScript(collection.DropTablesSql());
}

absl::Status Transaction::ChangeSettings(std::string_view name, const core::Settings& settings) {
  WK_ASSIGN_OR_RETURN(CollectionRow collection, FindCollectionRow(database_, name));
  collection.settings = settings;
  return WriteCollectionRow(database_, collection);
}

absl::Status Transaction::PutSeries(std::string_view collection,
                                    std::span<const core::SeriesPtr> series) {
  WK_ASSIGN_OR_RETURN(const CollectionRow row,
                      FindCollectionRow(database_, collection, StoredKind::kSeries));
  WK_ASSIGN_OR_RETURN(Statement put, database_.Prepare("REPLACE INTO " + row.series_table() +
                                                       " VALUES (?,?,?,?,?,?)"));
  for (const core::SeriesPtr& one : series) {
    WK_RETURN_IF_ERROR(
        put.RunWithChecksum({one->id, one->label, Blob{EncodeTags(one->tags)}, one->values.channels,
                             EncodeNumbers(one->values.data)}));
  }
  return absl::OkStatus();
}

absl::Status Transaction::DeleteSeries(std::string_view collection,
                                       std::span<const std::string> ids) {
  WK_ASSIGN_OR_RETURN(const CollectionRow row,
                      FindCollectionRow(database_, collection, StoredKind::kSeries));
  return DeleteRows(database_, row.series_table(), ids);
}

absl::Status Transaction::PutRecording(std::string_view collection,
                                       const core::Recording& recording) {
  WK_ASSIGN_OR_RETURN(const CollectionRow row,
                      FindCollectionRow(database_, collection, StoredKind::kRecordings));
  WK_RETURN_IF_ERROR(DeleteRows(database_, row.pieces_table(), {&recording.metadata().id, 1}));
  return WriteRecording(database_, row, recording, 0);
}

absl::Status Transaction::DeleteRecordings(std::string_view collection,
                                           std::span<const std::string> ids) {
  WK_ASSIGN_OR_RETURN(const CollectionRow row,
                      FindCollectionRow(database_, collection, StoredKind::kRecordings));
  WK_RETURN_IF_ERROR(DeleteRows(database_, row.pieces_table(), ids));
  return DeleteRows(database_, row.recordings_table(), ids);
}

absl::Status Transaction::AppendRecording(std::string_view collection,
                                          const core::Recording& grown) {
  WK_ASSIGN_OR_RETURN(const CollectionRow row,
                      FindCollectionRow(database_, collection, StoredKind::kRecordings));
  WK_ASSIGN_OR_RETURN(const int64_t stored, StoredLength(database_, row, grown.metadata().id));
  if (grown.length() < stored) {
    return absl::FailedPreconditionError(absl::StrCat(
        "recording ", core::Quoted(grown.metadata().id), " already has ", stored, " points"));
  }
  return WriteRecording(database_, row, grown, stored);
}

absl::Status Transaction::PutReceipt(std::string_view collection, const AppendReceipt& receipt) {
  WK_ASSIGN_OR_RETURN(const CollectionRow row,
                      FindCollectionRow(database_, collection, StoredKind::kRecordings));
  WK_RETURN_IF_ERROR(
      ForgetReceiptsNear(database_, row, receipt.token, commit_ - kWritesToKeepReceipt));
  return WriteReceipt(database_, row, receipt, commit_);
}

}  // namespace warpkin::server
