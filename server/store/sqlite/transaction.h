#pragma once

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "server/store/sqlite/connection.h"
#include "server/store/sqlite/format.h"
#include "server/store/sqlite/merger.h"
#include "server/store/store.h"

namespace warpkin::server {

// The changes of one commit, as statements on a connection whose transaction has begun.
class SqliteTransaction final : public Transaction {
 public:
  enum class Deletes : uint8_t {
    kZeroed,  // The pages that they free are overwritten.
    kInBulk,  // Those pages are left for the housekeeper.
    kNoted,   // They become removals, which take next to no room.
  };

  // `sequence` is the number that the commit will have. `merger` learns of the appends.
  SqliteTransaction(Connection& connection, int64_t sequence, Deletes deletes, Merger& merger)
      : connection_(connection), sequence_(sequence), deletes_(deletes), merger_(merger) {}

  // Whether it was asked to delete, trim or drop, and how many rows that changed.
  bool deleted() const { return deleted_; }
  int64_t rows_changed_by_deletes() const { return rows_changed_by_deletes_; }

  absl::Status CreateCollection(std::string_view name, CollectionKind kind,
                                const core::Settings& settings) override;
  absl::Status DropCollection(std::string_view name) override;
  absl::Status ChangeSettings(std::string_view name, const core::Settings& settings) override;
  absl::Status PutSeries(std::string_view collection,
                         std::span<const core::SeriesPtr> series) override;
  absl::Status DeleteSeries(std::string_view collection, std::span<const std::string> ids) override;
  absl::Status PutRecording(std::string_view collection, const core::Recording& recording) override;
  absl::Status DeleteRecordings(std::string_view collection,
                                std::span<const std::string> ids) override;
  absl::Status Relabel(std::string_view collection,
                       std::span<const core::Metadata> entries) override;
  absl::Status ChangeRecordings(std::string_view collection,
                                std::span<const RecordingChange> changes) override;
  absl::Status PutReceipt(std::string_view collection, const AppendReceipt& receipt) override;

 private:
  absl::Status StoreChanges(const CollectionRow& row, std::span<const RecordingChange> changes);
  absl::Status RunDelete(bool zeroed, absl::FunctionRef<absl::Status()> statements);
  absl::Status DeleteItems(const CollectionRow& row, std::span<const std::string> ids,
                           absl::FunctionRef<absl::Status()> statements);

  Connection& connection_;
  const int64_t sequence_;
  const Deletes deletes_;
  Merger& merger_;
  bool deleted_ = false;
  int64_t rows_changed_by_deletes_ = 0;
};

}  // namespace warpkin::server
