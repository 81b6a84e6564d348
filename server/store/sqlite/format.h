#pragma once

// The tables of a SQLite store, as docs/storage.md states them.
// Any change here needs a new kFormatVersion, and a step in upgrade.cc.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "server/store/fields.h"
#include "server/store/sqlite/connection.h"
#include "server/store/store.h"

namespace warpkin::server {

inline constexpr int64_t kFormatVersion = 2;
inline constexpr int64_t kApplicationId = 0x574b494e;  // "WKIN"
inline constexpr int64_t kPageBytes = 16'384;

// The SQL that turns an empty file into an empty store.
std::string NewStoreSql();
std::string CollectionsTableSql();

absl::StatusOr<int64_t> ReadCommitCount(Connection& connection);
absl::Status WriteCommitCount(Connection& connection, int64_t count);

// A row of the table `collections`. Each collection has tables of its own, so that loading it reads
// in sequence and dropping it rewrites none of its pages.
struct CollectionRow {
  int64_t key = 0;
  std::string name;
  CollectionKind kind = CollectionKind::kSeries;
  core::Settings settings;

  std::string series_table() const { return "series_" + std::to_string(key); }
  std::string recordings_table() const { return "recordings_" + std::to_string(key); }
  std::string items_table() const {
    return kind == CollectionKind::kSeries ? series_table() : recordings_table();
  }
  std::string pieces_table() const { return "pieces_" + std::to_string(key); }
  std::string appends_table() const { return "appends_" + std::to_string(key); }
  std::string receipts_table() const { return "receipts_" + std::to_string(key); }

  std::string CreateTablesSql() const;
  std::string RecordingsTablesSql() const;  // Of the recordings and their appends.
  std::string ReceiptsTableSql() const;
  std::string DropTablesSql() const;
};

absl::Status WriteCollectionRow(Connection& connection, const CollectionRow& collection);
// Reads the current row of "SELECT * FROM collections".
absl::StatusOr<CollectionRow> ReadCollectionRow(const Statement& row);
// NOT_FOUND if there is no such collection, and FAILED_PRECONDITION if it is not of `kind`.
absl::StatusOr<CollectionRow> FindCollectionRow(Connection& connection, std::string_view name,
                                                std::optional<CollectionKind> kind = std::nullopt);
absl::Status DamagedSettings(std::string_view collection);

// The columns of the other tables. Those of series and of recordings begin with the metadata.
enum MetadataColumn : uint8_t { kIdColumn, kLabelColumn, kTagsColumn, kChannelsColumn };
enum SeriesColumn : uint8_t { kSeriesPointsColumn = kChannelsColumn + 1 };
enum RecordingColumn : uint8_t {
  kClockColumn = kChannelsColumn + 1,
  kLengthColumn,
  kFirstColumn,
  kExpiredTimeColumn,
  kIncarnationColumn
};
enum PieceColumn : uint8_t { kStartColumn = kIdColumn + 1, kPiecePointsColumn, kTimesColumn };

}  // namespace warpkin::server
