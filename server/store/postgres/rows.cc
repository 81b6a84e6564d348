#include "server/store/postgres/rows.h"

#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "core/series/validate.h"
#include "server/store/fields.h"

namespace warpkin::server::postgres {
namespace {

constexpr char kReceiptColumns[] =
    "token, digest, added, extended, replaced, unchanged, points, checksum";

}  // namespace

std::string TableOf(CollectionKind kind) {
  return kind == CollectionKind::kSeries ? "series" : "recordings";
}

std::string CopyTarget(const char* table, const char* columns) {
  return absl::StrCat(table, " (key, hash, born, ", columns, ")");
}

absl::Status Damaged(CollectionKind kind, std::string_view id) {
  return absl::DataLossError(
      absl::StrCat(kind == CollectionKind::kSeries ? "series " : "recording ", core::Quoted(id),
                   " is damaged in the store; delete it, or restore a backup"));
}

absl::StatusOr<core::Metadata> MetadataIn(const Row& row, CollectionKind kind) {
  std::optional<core::Tags> tags = DecodeTags(row.Bytes(2));
  if (!tags) return Damaged(kind, row.Bytes(0));
  return core::Metadata{std::string(row.Bytes(0)), std::string(row.Bytes(1)), *std::move(tags)};
}

void AppendSeriesRow(const VersionId& version, int64_t hash, const core::Series& series,
                     std::string& stream) {
  AppendCopyRow({version.key, hash, version.sequence},
                {series.id, series.label, Blob{EncodeTags(series.tags)}, series.values.channels,
                 EncodeNumbers(series.values.data)},
                stream);
}

absl::StatusOr<core::SeriesPtr> SeriesIn(const Row& row) {
  if (!row.Intact("bbbib")) return Damaged(CollectionKind::kSeries, row.Bytes(0));
  WK_ASSIGN_OR_RETURN(core::Metadata metadata, MetadataIn(row, CollectionKind::kSeries));
  core::Values values{.channels = static_cast<int>(row.Integer(3))};
  AppendNumbers(row.Bytes(4), values.data);
  return std::make_shared<core::Series>(core::Series{std::move(metadata), std::move(values)});
}

void AppendRecordingRow(const VersionId& version, const core::Recording& recording,
                        int64_t generation, std::string& stream) {
  const core::Metadata& metadata = recording.metadata();
  AppendCopyRow({version.key, HashOfId(metadata.id), version.sequence},
                {metadata.id, metadata.label, Blob{EncodeTags(metadata.tags)}, recording.channels(),
                 kClockNames.Encode(recording.clock()), recording.incarnation(), generation},
                stream);
}

absl::StatusOr<RecordingRow> RecordingIn(const Row& row) {
  const std::optional<core::Clock> clock = kClockNames.Decode(row.Bytes(4));
  if (!row.Intact("bbbibii") || !clock) return Damaged(CollectionKind::kRecordings, row.Bytes(0));
  WK_ASSIGN_OR_RETURN(core::Metadata metadata, MetadataIn(row, CollectionKind::kRecordings));
  const auto channels = static_cast<int>(row.Integer(3));
  return RecordingRow{{std::move(metadata), channels, *clock, {.incarnation = row.Integer(5)}},
                      row.Integer(6)};
}

absl::Status WriteReceipt(Connection& connection, const VersionId& version,
                          const AppendReceipt& receipt) {
  const AppendCounts& counts = receipt.counts;
  const int64_t checksum = Checksum({receipt.token, receipt.digest, counts.added, counts.extended,
                                     counts.replaced, counts.unchanged, counts.points});
  return connection.Run(
      absl::StrCat("INSERT INTO receipts (key, born, ", kReceiptColumns,
                   ") VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)"),
      {version.key, version.sequence, receipt.token, receipt.digest, counts.added, counts.extended,
       counts.replaced, counts.unchanged, counts.points, checksum});
}

absl::Status ReadReceipts(Connection& connection, std::string_view collection,
                          const std::string& condition, std::string_view token,
                          absl::FunctionRef<absl::Status(AppendReceipt)> take) {
  const std::string sql =
      absl::StrCat("SELECT ", kReceiptColumns, " FROM receipts WHERE ", condition,
                   " AND key = (SELECT key FROM collections WHERE name = $1) ORDER BY born + 0");
  return connection.Query(sql, {collection, token}, [&](const Row& row) {
    if (!row.Intact("biiiiii")) {
      return absl::DataLossError("the token of an append to collection " +
                                 core::Quoted(collection) + " is damaged in the store");
    }
    return take({std::string(row.Bytes(0)),
                 row.Integer(1),
                 {row.Integer(2), row.Integer(3), row.Integer(4), row.Integer(5), row.Integer(6)}});
  });
}

}  // namespace warpkin::server::postgres
