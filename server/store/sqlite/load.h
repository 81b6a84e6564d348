#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/status_macros.h"
#include "server/store/slots.h"
#include "server/store/sqlite/connection.h"
#include "server/store/sqlite/format.h"
#include "server/store/store.h"

namespace warpkin::server {

class Merger;

template <typename Visit>
absl::Status ForEachRow(Statement& rows, const Visit& visit) {
  while (true) {
    WK_ASSIGN_OR_RETURN(const bool found, rows.Next());
    if (!found) return absl::OkStatus();
    WK_RETURN_IF_ERROR(visit());
  }
}

// From the row of a series or a recording. Nothing if it is damaged.
std::optional<core::Metadata> ReadMetadata(const Statement& row);

absl::StatusOr<std::vector<CollectionRow>> ReadCollections(Connection& connection);

struct Contents {
  StoredCollection intact;
  std::vector<std::string> damaged;     // Each as in: series "a" of collection "b".
  std::vector<AppendReceipt> receipts;  // The intact ones, under Receipts::kKeep.
  int64_t log_bytes = 0;                // Of the appends that wait to be merged.
  bool log_holds_deleted = false;       // Whether some of those went to recordings that are gone.
  bool fragmented = false;              // Whether its recordings lie in very many small pieces.
};

enum class Receipts : uint8_t { kOnlyCheck, kKeep };

// For reading a collection that need not fit the memory. The default reads all at once.
struct Portion {
  ShardNumber recordings;          // Only those of this shard are read.
  size_t series_bytes = SIZE_MAX;  // Whenever so much of series is read, `take` gets it.
  std::function<absl::Status(Contents&)> take;
};

// Reads a collection and sorts out what fails its checksum.
absl::StatusOr<Contents> ReadContents(Connection& connection, const CollectionRow& collection,
                                      Receipts receipts, const Portion& portion = {});

// As Store::Load, for a store at `sequence`. `merger` learns of each collection.
absl::Status LoadAll(Connection& connection, int64_t sequence, Merger& merger,
                     const std::function<absl::Status(StoredCollection)>& take);

// DATA_LOSS, naming the first few of `damaged` and what to do.
absl::Status DamageError(std::vector<std::string> damaged);

enum class Indexes : uint8_t { kSkip, kCheck };

// Finds the damage that no row's checksum shows: lost rows, and bad links between pages.
absl::Status CheckStructure(Connection& connection, Indexes indexes);

}  // namespace warpkin::server
