#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "server/store/sqlite/format.h"

// A collection's table of receipts. It is ordered by a hash of the token and has no index, so that
// finding, adding and forgetting mostly touch one page between them.
namespace warpkin::server {

absl::StatusOr<std::optional<AppendReceipt>> ReadReceipt(Connection& connection,
                                                         const CollectionRow& collection,
                                                         std::string_view token);
absl::Status WriteReceipt(Connection& connection, const CollectionRow& collection,
                          const AppendReceipt& receipt, int64_t commit);

// Of the few receipts that follow the place of `token`, deletes those from before `commit`. Places
// are random, so doing this for each new receipt leaves only a small share of old ones.
absl::Status ForgetReceiptsNear(Connection& connection, const CollectionRow& collection,
                                std::string_view token, int64_t commit);

// Reads the current row of "SELECT * FROM" the table. Nothing if it is damaged.
std::optional<AppendReceipt> ReceiptIn(const Statement& row);

}  // namespace warpkin::server
