#include "server/store/sqlite/receipts.h"

#include <string>

#include "absl/strings/substitute.h"
#include "common/status_macros.h"
#include "core/series/validate.h"

namespace warpkin::server {
namespace {

enum Column : uint8_t {
  kKey,
  kCommit,
  kToken,
  kDigest,
  kAdded,
  kExtended,
  kReplaced,
  kUnchanged,
  kPoints
};

constexpr char kForgetSql[] = R"(
DELETE FROM $0 WHERE commit_number < ?1
  AND key IN (SELECT key FROM $0 WHERE key > ?2 ORDER BY key LIMIT 8))";

int64_t KeyOf(std::string_view token) { return Checksum({token}); }

}  // namespace

absl::StatusOr<std::optional<AppendReceipt>> ReadReceipt(Connection& connection,
                                                         const CollectionRow& collection,
                                                         std::string_view token) {
  WK_ASSIGN_OR_RETURN(
      Statement row,
      connection.Prepare("SELECT * FROM " + collection.receipts_table() + " WHERE key = ?"));
  row.Bind({KeyOf(token)});
  WK_ASSIGN_OR_RETURN(const bool found, row.Next());
  if (!found) return std::nullopt;
  std::optional<AppendReceipt> receipt = ReceiptIn(row);
  if (!receipt) return absl::DataLossError("the receipt of " + core::Quoted(token) + " is damaged");
  if (receipt->token != token) return std::nullopt;
  return receipt;
}

absl::Status WriteReceipt(Connection& connection, const CollectionRow& collection,
                          const AppendReceipt& receipt, int64_t commit) {
  WK_ASSIGN_OR_RETURN(Statement put,
                      connection.Prepare("REPLACE INTO " + collection.receipts_table() +
                                         " VALUES (?,?,?,?,?,?,?,?,?,?)"));
  const AppendCounts& counts = receipt.counts;
  return put.RunWithChecksum({KeyOf(receipt.token), commit, receipt.token, receipt.digest,
                              counts.added, counts.extended, counts.replaced, counts.unchanged,
                              counts.points});
}

absl::Status ForgetReceiptsNear(Connection& connection, const CollectionRow& collection,
                                std::string_view token, int64_t commit) {
  if (commit <= 0) return absl::OkStatus();
  return connection.Run(absl::Substitute(kForgetSql, collection.receipts_table()),
                        {commit, KeyOf(token)});
}

std::optional<AppendReceipt> ReceiptIn(const Statement& row) {
  if (!row.Intact()) return std::nullopt;
  return AppendReceipt{std::string(row.Bytes(kToken)),
                       row.Integer(kDigest),
                       {row.Integer(kAdded), row.Integer(kExtended), row.Integer(kReplaced),
                        row.Integer(kUnchanged), row.Integer(kPoints)}};
}

}  // namespace warpkin::server
