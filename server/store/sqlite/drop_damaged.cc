#include "server/store/sqlite/drop_damaged.h"

#include "common/status_macros.h"
#include "server/store/sqlite/format.h"
#include "server/store/sqlite/load.h"
#include "server/store/sqlite/upgrade.h"

namespace warpkin::server {
namespace {

// Deleting only the bad rows would fail where the damage is in an id, which the index repeats.
absl::Status Rewrite(Transaction& transaction, const Contents& contents) {
  const StoredCollection& collection = contents.intact;
  const std::string& name = collection.name;
  WK_RETURN_IF_ERROR(transaction.DropCollection(name));
  WK_RETURN_IF_ERROR(transaction.CreateCollection(name, collection.kind, collection.settings));
  if (collection.kind == CollectionKind::kSeries)
    return transaction.PutSeries(name, collection.series);
  for (const core::RecordingPtr& recording : collection.recordings) {
    WK_RETURN_IF_ERROR(transaction.PutRecording(name, *recording));
  }
  for (const AppendReceipt& receipt : contents.receipts) {
    WK_RETURN_IF_ERROR(transaction.PutReceipt(name, receipt));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status DropDamagedRows(Connection& connection, Transaction& transaction,
                             std::vector<std::string>& dropped) {
  // With broken links between pages, nobody can say what a rewrite would lose.
  WK_RETURN_IF_ERROR(CheckStructure(connection, Indexes::kSkip));
  WK_RETURN_IF_ERROR(Upgrade(connection));
  WK_ASSIGN_OR_RETURN(const auto collections, ReadCollections(connection));
  for (const CollectionRow& collection : collections) {
    WK_ASSIGN_OR_RETURN(const Contents contents,
                        ReadContents(connection, collection, Receipts::kKeep));
    if (contents.damaged.empty()) continue;
    dropped.insert(dropped.end(), contents.damaged.begin(), contents.damaged.end());
    WK_RETURN_IF_ERROR(Rewrite(transaction, contents));
  }
  return CheckStructure(connection, Indexes::kCheck);
}

}  // namespace warpkin::server
