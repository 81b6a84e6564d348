#include "server/store/sqlite/load.h"

#include <memory>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/status_macros.h"
#include "core/series/validate.h"
#include "server/store/sqlite/load_recordings.h"
#include "server/store/sqlite/merger.h"
#include "server/store/sqlite/receipts.h"

namespace warpkin::server {
namespace {

void NoteDamage(const Statement& row, Contents& contents) {
  contents.damaged.push_back(absl::StrCat("series ", core::Quoted(row.Bytes(kIdColumn)),
                                          " of collection ", core::Quoted(contents.intact.name)));
}

absl::Status ReadSeries(Connection& connection, const CollectionRow& collection,
                        const Portion& portion, Contents& contents) {
  WK_ASSIGN_OR_RETURN(Statement row,
                      connection.Prepare("SELECT * FROM " + collection.series_table()));
  size_t bytes = 0;
  return ForEachRow(row, [&] {
    if (bytes > portion.series_bytes) {
      WK_RETURN_IF_ERROR(portion.take(contents));
      contents.intact.series.clear();
      bytes = 0;
    }
    if (std::optional<core::Metadata> metadata = ReadMetadata(row)) {
      core::Values values{.channels = static_cast<int>(row.Integer(kChannelsColumn))};
      AppendNumbers(row.Bytes(kSeriesPointsColumn), values.data);
      contents.intact.series.push_back(
          std::make_shared<core::Series>(core::Series{*std::move(metadata), std::move(values)}));
      bytes += core::MemoryBytes(*contents.intact.series.back());
    } else {
      NoteDamage(row, contents);
    }
    return absl::OkStatus();
  });
}

absl::Status ReadReceipts(Connection& connection, const CollectionRow& collection,
                          Receipts receipts, Contents& contents) {
  WK_ASSIGN_OR_RETURN(Statement row,
                      connection.Prepare("SELECT * FROM " + collection.receipts_table()));
  return ForEachRow(row, [&] {
    std::optional<AppendReceipt> receipt = ReceiptIn(row);
    if (!receipt) {
      contents.damaged.push_back("the token of an append to collection " +
                                 core::Quoted(collection.name));
    } else if (receipts == Receipts::kKeep) {
      contents.receipts.push_back(*std::move(receipt));
    }
    return absl::OkStatus();
  });
}

}  // namespace

std::optional<core::Metadata> ReadMetadata(const Statement& row) {
  const int64_t channels = row.Integer(kChannelsColumn);
  if (!row.Intact() || channels < 1 || channels > core::kMaxChannels) return std::nullopt;
  std::optional<core::Tags> tags = DecodeTags(row.Bytes(kTagsColumn));
  if (!tags) return std::nullopt;
  return core::Metadata{std::string(row.Bytes(kIdColumn)), std::string(row.Bytes(kLabelColumn)),
                        *std::move(tags)};
}

absl::StatusOr<std::vector<CollectionRow>> ReadCollections(Connection& connection) {
  std::vector<CollectionRow> collections;
  WK_ASSIGN_OR_RETURN(Statement row, connection.Prepare("SELECT * FROM collections"));
  WK_RETURN_IF_ERROR(ForEachRow(row, [&]() -> absl::Status {
    WK_ASSIGN_OR_RETURN(CollectionRow collection, ReadCollectionRow(row));
    collections.push_back(std::move(collection));
    return absl::OkStatus();
  }));
  return collections;
}

absl::StatusOr<Contents> ReadContents(Connection& connection, const CollectionRow& collection,
                                      Receipts receipts, const Portion& portion) {
  Contents contents{.intact = {collection.name, collection.kind, collection.settings}};
  absl::Status status = collection.kind == CollectionKind::kSeries
                            ? ReadSeries(connection, collection, portion, contents)
                            : ReadRecordings(connection, collection, portion.recordings, contents);
  if (status.ok() && collection.kind == CollectionKind::kRecordings) {
    status = ReadReceipts(connection, collection, receipts, contents);
  }
  if (status.ok()) return contents;
  return absl::Status(status.code(), absl::StrCat("collection ", core::Quoted(collection.name),
                                                  ": ", status.message()));
}

absl::Status LoadAll(Connection& connection, int64_t sequence, Merger& merger,
                     const std::function<absl::Status(StoredCollection)>& take) {
  WK_ASSIGN_OR_RETURN(const auto collections, ReadCollections(connection));
  std::vector<std::string> damaged;
  for (const CollectionRow& collection : collections) {
    WK_ASSIGN_OR_RETURN(Contents contents,
                        ReadContents(connection, collection, Receipts::kOnlyCheck));
    damaged.insert(damaged.end(), contents.damaged.begin(), contents.damaged.end());
    contents.intact.sequence = sequence;
    merger.NoteLoaded(collection, contents);
    if (damaged.empty()) WK_RETURN_IF_ERROR(take(std::move(contents.intact)));
  }
  return damaged.empty() ? absl::OkStatus() : DamageError(std::move(damaged));
}

absl::Status DamageError(std::vector<std::string> damaged) {
  constexpr size_t kDamagedToName = 20;
  if (damaged.size() > kDamagedToName) {
    damaged[kDamagedToName] = absl::StrCat(damaged.size() - kDamagedToName, " more");
    damaged.resize(kDamagedToName + 1);
  }
  return absl::DataLossError(
      absl::StrCat("damaged on disk: ", absl::StrJoin(damaged, ", "),
                   ". Restore a backup, or start once with --drop-damaged to go on without them"));
}

absl::Status CheckStructure(Connection& connection, Indexes indexes) {
  WK_ASSIGN_OR_RETURN(Statement verdict,
                      connection.Prepare(indexes == Indexes::kCheck ? "PRAGMA integrity_check(1)"
                                                                    : "PRAGMA quick_check(1)"));
  WK_RETURN_IF_ERROR(verdict.Next().status());
  if (verdict.Bytes(0) == "ok") return absl::OkStatus();
  return absl::DataLossError("the store's file is damaged: " + core::Quoted(verdict.Bytes(0)));
}

}  // namespace warpkin::server
