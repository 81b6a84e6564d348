#include "server/store/sqlite/removals.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/substitute.h"
#include "common/status_macros.h"
#include "server/store/sqlite/load.h"
#include "server/store/sqlite/transaction.h"

namespace warpkin::server {
namespace {

// A step between rowids is written as so many of these bytes, and one with the remainder.
constexpr uint8_t kFarStep = 255;

constexpr char kDeletePiecesSql[] =
    "DELETE FROM $0 WHERE rowid IN (SELECT rowid FROM $0 WHERE id = ? LIMIT ?)";

// Nothing if it has been dropped since.
absl::StatusOr<std::optional<CollectionRow>> CollectionWithKey(Connection& connection,
                                                               int64_t key) {
  WK_ASSIGN_OR_RETURN(Statement row, connection.Prepare("SELECT * FROM collections WHERE key = ?"));
  row.Bind({key});
  WK_ASSIGN_OR_RETURN(const bool found, row.Next());
  if (!found) return std::nullopt;
  return ReadCollectionRow(row);
}

// CarryOut for the first removals that are of `collection`.
absl::StatusOr<size_t> CarryOutIn(Connection& connection, const CollectionRow& collection,
                                  std::span<const Removal> removals, int64_t rows) {
  std::vector<std::string> ids;
  size_t done = 0;
  for (; done < removals.size() && removals[done].collection_key == collection.key; ++done) {
    if (rows == 0) break;
    WK_ASSIGN_OR_RETURN(
        Statement item,
        connection.Prepare("SELECT id FROM " + collection.items_table() + " WHERE rowid = ?"));
    item.Bind({removals[done].rowid});
    WK_ASSIGN_OR_RETURN(const bool found, item.Next());
    if (!found) continue;
    std::string id(item.Bytes(0));
    if (collection.kind == CollectionKind::kRecordings) {
      const int64_t before = connection.ChangedRows();
      WK_RETURN_IF_ERROR(connection.Run(
          absl::Substitute(kDeletePiecesSql, collection.pieces_table()), {id, rows}));
      rows -= connection.ChangedRows() - before;
      if (rows == 0) break;
    }
    ids.push_back(std::move(id));
    --rows;
  }
  Merger unused;  // The store's own learnt of these deletes when they were noted.
  SqliteTransaction transaction(connection, kNoCommit, SqliteTransaction::Deletes::kInBulk, unused);
  WK_RETURN_IF_ERROR(collection.kind == CollectionKind::kSeries
                         ? transaction.DeleteSeries(collection.name, ids)
                         : transaction.DeleteRecordings(collection.name, ids));
  return done;
}

}  // namespace

absl::Status NoteRemovals(Connection& connection, const CollectionRow& collection,
                          std::span<const std::string> ids) {
  std::vector<int64_t> rowids;
  WK_ASSIGN_OR_RETURN(
      Statement row,
      connection.Prepare("SELECT rowid FROM " + collection.items_table() + " WHERE id = ?"));
  for (const std::string& id : ids) {
    row.Bind({id});
    WK_RETURN_IF_ERROR(ForEachRow(row, [&] {
      rowids.push_back(row.Integer(0));
      return absl::OkStatus();
    }));
  }
  if (rowids.empty()) return absl::OkStatus();
  std::ranges::sort(rowids);
  std::string steps;
  for (int64_t last = rowids.front(); const int64_t rowid : rowids) {
    const int64_t step = rowid - std::exchange(last, rowid);
    steps.append(step / kFarStep, static_cast<char>(kFarStep));
    steps.push_back(static_cast<char>(step % kFarStep));
  }
  WK_RETURN_IF_ERROR(connection.RunScript(
      "CREATE TABLE IF NOT EXISTS removals (key INTEGER, first INTEGER, steps BLOB, "
      "checksum INTEGER)"));
  WK_ASSIGN_OR_RETURN(Statement put, connection.Prepare("INSERT INTO removals VALUES (?,?,?,?)"));
  return put.RunWithChecksum({collection.key, rowids.front(), Blob{steps}});
}

absl::StatusOr<std::vector<Removal>> ReadRemovals(Connection& connection) {
  std::vector<Removal> removals;
  WK_ASSIGN_OR_RETURN(
      const int64_t tables,
      connection.Integer("SELECT count(*) FROM sqlite_schema WHERE name = 'removals'"));
  if (tables == 0) return removals;
  WK_ASSIGN_OR_RETURN(Statement row, connection.Prepare("SELECT * FROM removals"));
  WK_RETURN_IF_ERROR(ForEachRow(row, [&] {
    if (!row.Intact()) return absl::DataLossError("the store's note of a delete is damaged");
    Removal removal{.collection_key = row.Integer(0), .rowid = row.Integer(1)};
    for (const char byte : row.Bytes(2)) {
      const auto step = static_cast<uint8_t>(byte);
      removal.rowid += step;
      if (step != kFarStep) removals.push_back(removal);
    }
    return absl::OkStatus();
  }));
  return removals;
}

absl::StatusOr<size_t> CarryOut(Connection& connection, std::span<const Removal> removals,
                                int64_t rows) {
  WK_ASSIGN_OR_RETURN(const std::optional<CollectionRow> collection,
                      CollectionWithKey(connection, removals.front().collection_key));
  size_t done = 1;
  if (collection) {
    WK_ASSIGN_OR_RETURN(done, CarryOutIn(connection, *collection, removals, rows));
  }
  if (done == removals.size()) WK_RETURN_IF_ERROR(connection.RunScript("DROP TABLE removals"));
  return done;
}

}  // namespace warpkin::server
