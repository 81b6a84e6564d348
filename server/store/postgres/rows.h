#pragma once

// The rows of series, of recordings and of receipts. A row that fails its checksum is DATA_LOSS.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "server/store/cluster_types.h"
#include "server/store/postgres/connection.h"
#include "server/store/store.h"

namespace warpkin::server::postgres {

// The columns that are read. Those that are written are "key, hash, born" and these.
inline constexpr char kSeriesColumns[] = "id, label, tags, channels, points, checksum";
inline constexpr char kRecordingColumns[] =
    "id, label, tags, channels, clock, incarnation, generation, checksum";

// The table that holds a row for each series or recording.
std::string TableOf(CollectionKind kind);
// For Connection::CopyIn.
std::string CopyTarget(const char* table, const char* columns);

absl::Status Damaged(CollectionKind kind, std::string_view id);

// From the first three columns.
absl::StatusOr<core::Metadata> MetadataIn(const Row& row, CollectionKind kind);

void AppendSeriesRow(const VersionId& version, int64_t hash, const core::Series& series,
                     std::string& stream);
absl::StatusOr<core::SeriesPtr> SeriesIn(const Row& row);

// A recording without its points. Those are in the pieces of its generation, which is a random
// number that it keeps until it is put anew.
struct RecordingRow {
  core::Recording empty;
  int64_t generation = 0;
};

void AppendRecordingRow(const VersionId& version, const core::Recording& recording,
                        int64_t generation, std::string& stream);
absl::StatusOr<RecordingRow> RecordingIn(const Row& row);

absl::Status WriteReceipt(Connection& connection, const VersionId& version,
                          const AppendReceipt& receipt);
// Those of a collection that meet `condition`, which may use $2.
absl::Status ReadReceipts(Connection& connection, std::string_view collection,
                          const std::string& condition, std::string_view token,
                          absl::FunctionRef<absl::Status(AppendReceipt)> take);

}  // namespace warpkin::server::postgres
