#include "server/store/sqlite/repack.h"

#include "absl/strings/substitute.h"
#include "common/status_macros.h"
#include "server/store/sqlite/format.h"

namespace warpkin::server {
namespace {

constexpr char kTableExistsSql[] = "SELECT count(*) FROM sqlite_schema WHERE name = '$0'";
// How far a row moves: past all others, and past the last rowid to move, whose row may be gone.
constexpr char kSpanSql[] =
    "SELECT max($1, (SELECT max(rowid) FROM $0)) - (SELECT min(rowid) FROM $0) + 1";
constexpr char kMoveSql[] = R"(
UPDATE $0 SET rowid = rowid + ?
  WHERE rowid IN (SELECT rowid FROM $0 WHERE rowid <= ? ORDER BY rowid LIMIT ?))";

}  // namespace

absl::StatusOr<std::optional<Repack>> PlanRepack(Connection& connection, int64_t collection_key,
                                                 int64_t removed) {
  const std::string table = CollectionRow{.key = collection_key}.series_table();
  WK_ASSIGN_OR_RETURN(const int64_t exists,
                      connection.Integer(absl::Substitute(kTableExistsSql, table)));
  if (exists == 0) return std::optional<Repack>();
  WK_ASSIGN_OR_RETURN(const int64_t count, connection.Integer("SELECT count(*) FROM " + table));
  if (removed < count / 10) return std::optional<Repack>();
  WK_ASSIGN_OR_RETURN(const int64_t last, connection.Integer("SELECT max(rowid) FROM " + table));
  return std::optional<Repack>(Repack{.table = table, .last_rowid = last});
}

absl::StatusOr<bool> MoveRows(Connection& connection, const Repack& repack, int64_t rows) {
  WK_ASSIGN_OR_RETURN(const int64_t span, connection.Integer(absl::Substitute(
                                              kSpanSql, repack.table, repack.last_rowid)));
  const int64_t changed_before = connection.ChangedRows();
  WK_RETURN_IF_ERROR(
      connection.Run(absl::Substitute(kMoveSql, repack.table), {span, repack.last_rowid, rows}));
  return connection.ChangedRows() != changed_before;
}

}  // namespace warpkin::server
