#include "server/store/sqlite/format.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "common/status_macros.h"
#include "core/series/validate.h"

namespace warpkin::server {
namespace {

constexpr char kStoreSql[] = R"(
PRAGMA page_size = $0;
PRAGMA auto_vacuum = FULL;
PRAGMA application_id = $1;
PRAGMA user_version = $2;
$4
CREATE TABLE commits (count INTEGER, checksum INTEGER);
INSERT INTO commits VALUES (0, $3);)";

constexpr char kCollectionsSql[] = R"(
CREATE TABLE collections (key INTEGER PRIMARY KEY, name TEXT UNIQUE, kind TEXT, measure TEXT,
  window TEXT, parameters BLOB, normalize TEXT, lengths TEXT, length INTEGER, channels INTEGER,
  channel_names BLOB, retention BLOB, incarnation INTEGER, checksum INTEGER);)";

constexpr char kSeriesSql[] = R"(
CREATE TABLE $0 (id TEXT UNIQUE, label TEXT, tags BLOB, channels INTEGER, points BLOB,
  checksum INTEGER);)";

constexpr char kRecordingsSql[] = R"(
CREATE TABLE $0 (id TEXT UNIQUE, label TEXT, tags BLOB, channels INTEGER, clock TEXT,
  length INTEGER, first INTEGER, expired_time INTEGER, incarnation INTEGER, checksum INTEGER);
CREATE TABLE $1 (key INTEGER PRIMARY KEY, entries BLOB, checksum INTEGER);)";

constexpr char kPiecesSql[] = R"(
CREATE TABLE $0 (id TEXT, start INTEGER, points BLOB, times BLOB, checksum INTEGER,
  UNIQUE (id, start));)";

constexpr char kReceiptsSql[] = R"(
CREATE TABLE $0 (key INTEGER PRIMARY KEY, commit_number INTEGER, token TEXT, digest INTEGER,
  added INTEGER, extended INTEGER, replaced INTEGER, unchanged INTEGER, points INTEGER,
  checksum INTEGER);)";

enum CollectionColumn : uint8_t {
  kKey,
  kName,
  kKind,
  kMeasure,
  kWindow,
  kParameters,
  kNormalize,
  kLengths,
  kLength,
  kChannels,
  kChannelNames,
  kRetention,
  kIncarnation
};

}  // namespace

std::string NewStoreSql() {
  return absl::Substitute(kStoreSql, kPageBytes, kApplicationId, kFormatVersion,
                          Checksum({int64_t{0}}), kCollectionsSql);
}

std::string CollectionsTableSql() { return kCollectionsSql; }

absl::StatusOr<int64_t> ReadCommitCount(Connection& connection) {
  WK_ASSIGN_OR_RETURN(Statement row, connection.Prepare("SELECT * FROM commits"));
  WK_ASSIGN_OR_RETURN(const bool found, row.Next());
  if (found && row.Intact()) return row.Integer(0);
  return absl::DataLossError("the store's count of commits is damaged");
}

absl::Status WriteCommitCount(Connection& connection, int64_t count) {
  return connection.Run("UPDATE commits SET count = ?, checksum = ?", {count, Checksum({count})});
}

std::string CollectionRow::CreateTablesSql() const {
  if (kind == CollectionKind::kSeries) return absl::Substitute(kSeriesSql, series_table());
  return RecordingsTablesSql() + absl::Substitute(kPiecesSql, pieces_table()) + ReceiptsTableSql();
}

std::string CollectionRow::RecordingsTablesSql() const {
  return absl::Substitute(kRecordingsSql, recordings_table(), appends_table());
}

std::string CollectionRow::ReceiptsTableSql() const {
  return absl::Substitute(kReceiptsSql, receipts_table());
}

std::string CollectionRow::DropTablesSql() const {
  if (kind == CollectionKind::kSeries) return "DROP TABLE " + series_table();
  return absl::Substitute("DROP TABLE $0; DROP TABLE $1; DROP TABLE $2; DROP TABLE $3;",
                          recordings_table(), pieces_table(), appends_table(), receipts_table());
}

absl::Status WriteCollectionRow(Connection& connection, const CollectionRow& collection) {
  WK_ASSIGN_OR_RETURN(
      Statement put,
      connection.Prepare("REPLACE INTO collections VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?)"));
  const core::Settings& settings = collection.settings;
  const core::Comparison& comparison = settings.comparison;
  return put.RunWithChecksum(
      {collection.key, collection.name, kKindNames.Encode(collection.kind),
       comparison.measure.name(), comparison.window.ToString(), Blob{EncodeParameters(comparison)},
       kNormalizeNames.Encode(settings.normalize), kLengthsNames.Encode(settings.lengths),
       settings.length, settings.channels, Blob{EncodeNames(settings.channel_names)},
       Blob{EncodeRetention(settings.retention)}, settings.incarnation});
}

absl::StatusOr<CollectionRow> ReadCollectionRow(const Statement& row) {
  if (!row.Intact()) return DamagedSettings(row.Bytes(kName));
  const auto kind = kKindNames.Decode(row.Bytes(kKind));
  const auto comparison =
      DecodeComparison(row.Bytes(kMeasure), row.Bytes(kWindow), row.Bytes(kParameters));
  const auto normalize = kNormalizeNames.Decode(row.Bytes(kNormalize));
  const auto lengths = kLengthsNames.Decode(row.Bytes(kLengths));
  const auto retention = DecodeRetention(row.Bytes(kRetention));
  if (!kind || !comparison || !normalize || !lengths || !retention) {
    return absl::FailedPreconditionError(
        absl::StrCat("collection ", core::Quoted(row.Bytes(kName)),
                     " has a setting that only a newer Warpkin knows"));
  }
  return CollectionRow{.key = row.Integer(kKey),
                       .name = std::string(row.Bytes(kName)),
                       .kind = *kind,
                       .settings = {.comparison = *comparison,
                                    .normalize = *normalize,
                                    .lengths = *lengths,
                                    .length = static_cast<int>(row.Integer(kLength)),
                                    .channels = static_cast<int>(row.Integer(kChannels)),
                                    .channel_names = DecodeNames(row.Bytes(kChannelNames)),
                                    .retention = *retention,
                                    .incarnation = row.Integer(kIncarnation)}};
}

absl::StatusOr<CollectionRow> FindCollectionRow(Connection& connection, std::string_view name,
                                                std::optional<CollectionKind> kind) {
  WK_ASSIGN_OR_RETURN(Statement row,
                      connection.Prepare("SELECT * FROM collections WHERE name = ?"));
  row.Bind({name});
  WK_ASSIGN_OR_RETURN(const bool found, row.Next());
  if (!found) return absl::NotFoundError("there is no collection " + core::Quoted(name));
  WK_ASSIGN_OR_RETURN(CollectionRow collection, ReadCollectionRow(row));
  if (kind && collection.kind != *kind) {
    return absl::FailedPreconditionError(
        absl::StrCat("collection ", core::Quoted(name), " holds no ",
                     *kind == CollectionKind::kSeries ? "series" : "recordings"));
  }
  return collection;
}

absl::Status DamagedSettings(std::string_view collection) {
  return absl::DataLossError(
      absl::StrCat("the settings of collection ", core::Quoted(collection), " are damaged"));
}

}  // namespace warpkin::server
