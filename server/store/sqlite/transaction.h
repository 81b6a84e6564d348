#pragma once

#include <cstdint>

#include "server/store/sqlite/connection.h"
#include "server/store/store.h"

namespace warpkin::server {

// The changes of one commit, as statements on a connection whose transaction has begun.
class SqliteTransaction final : public Transaction {
 public:
  // `sequence` is the number that the commit will have.
  SqliteTransaction(Connection& connection, int64_t sequence)
      : connection_(connection), sequence_(sequence) {}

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
  Connection& connection_;
  const int64_t sequence_;
};

}  // namespace warpkin::server
