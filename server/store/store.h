#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/index/settings.h"
#include "core/series/recording.h"
#include "core/series/series.h"

namespace warpkin::server {

class Database;

// The file that holds a store, inside its folder. A backup is a copy of this file.
inline constexpr std::string_view kStoreFileName = "warpkin.db";

// A large write goes straight into the store's file instead of through its log. That saves writing
// it twice, and costs a few more syncs.
enum class WriteSize : uint8_t { kSmall, kLarge };

enum class StoredKind : uint8_t { kSeries, kRecordings };

// A collection as it was last written. The list of the other kind is empty.
struct StoredCollection {
  std::string name;
  StoredKind kind = StoredKind::kSeries;
  core::Settings settings;
  std::vector<core::SeriesPtr> series;
  std::vector<core::RecordingPtr> recordings;
};

// A receipt is kept for at least this many later writes to the store.
inline constexpr int64_t kWritesToKeepReceipt = 2'000'000;

// What an append with a token did.
struct AppendReceipt {
  std::string token;
  int64_t digest = 0;  // Of its pieces.
  int64_t added = 0;
  int64_t extended = 0;
  int64_t replaced = 0;
  int64_t unchanged = 0;
  int64_t points = 0;

  bool operator==(const AppendReceipt&) const = default;
};

// The changes of one Store::Write. Arguments must be valid already, and are not kept.
// An unknown collection is NOT_FOUND, and one of the other kind FAILED_PRECONDITION.
class Transaction {
 public:
  // ALREADY_EXISTS if the name is taken.
  absl::Status CreateCollection(std::string_view name, StoredKind kind,
                                const core::Settings& settings);
  absl::Status DropCollection(std::string_view name);
  absl::Status ChangeSettings(std::string_view name, const core::Settings& settings);

  // A put replaces what is stored under the same id. A delete ignores ids that are not there.
  absl::Status PutSeries(std::string_view collection, std::span<const core::SeriesPtr> series);
  absl::Status DeleteSeries(std::string_view collection, std::span<const std::string> ids);
  absl::Status PutRecording(std::string_view collection, const core::Recording& recording);
  absl::Status DeleteRecordings(std::string_view collection, std::span<const std::string> ids);

  // Stores the points that `grown` has beyond those of the stored recording with its id.
  absl::Status AppendRecording(std::string_view collection, const core::Recording& grown);

  // For a collection of recordings. It also forgets a few receipts that are old enough.
  absl::Status PutReceipt(std::string_view collection, const AppendReceipt& receipt);

 private:
  friend class Store;

  Transaction(Database& database, int64_t commit) : database_(database), commit_(commit) {}

  Database& database_;
  int64_t commit_;  // The store's count of commits once this one is made.
};

// Everything that must survive a restart, in one folder. Safe to call from any thread.
// docs/storage.md describes the format.
class Store {
 public:
  // Quickly opens the store in `folder`, creating both if missing, and locks the folder until the
  // store is destroyed. A folder in use or in a newer format is FAILED_PRECONDITION, and untouched.
  // An older format is upgraded, which reads the whole file once.
  static absl::StatusOr<std::unique_ptr<Store>> Open(const std::filesystem::path& folder);

  ~Store();

  // Reads and verifies everything, handing `take` one collection at a time. DATA_LOSS names what is
  // damaged; serve nothing after an error. Gives CANCELLED soon after `stop`, which two threads
  // call, returns true.
  absl::Status Load(const std::function<absl::Status(StoredCollection)>& take,
                    const std::function<bool()>& stop = nullptr);

  // Gives up the series, recordings and lost writes that Load reports, and describes each. For an
  // operator who has no backup and asks for it.
  absl::StatusOr<std::vector<std::string>> DropDamaged();

  // Runs `change` as one transaction. OK means that all of it is on disk; an error,
  // from `change` or from the disk, leaves none of it. Writes take turns.
  // A full disk is RESOURCE_EXHAUSTED and later writes may succeed. After any other fault of the
  // disk every write is UNAVAILABLE until the store is opened again, which may then turn
  // out to hold the write that met the fault, whole.
  absl::Status Write(const std::function<absl::Status(Transaction&)>& change,
                     WriteSize size = WriteSize::kSmall);

  // Nothing if the collection has no receipt with this token, or is not there. Waits for a write
  // that is under way.
  absl::StatusOr<std::optional<AppendReceipt>> FindReceipt(std::string_view collection,
                                                           std::string_view token);

  // Hands `send` the bytes of a copy of the store file, in order, at most 1 MiB at a time. The copy
  // holds every write that returned before the call, and writes go on meanwhile. It is staged in
  // the store's folder, so it needs that much free space, and a second backup at the same time is
  // RESOURCE_EXHAUSTED. Gives CANCELLED soon after `stop` returns true.
  absl::Status Backup(const std::function<absl::Status(std::string_view bytes)>& send,
                      const std::function<bool()>& stop = nullptr);

  // The size of the store's files.
  int64_t DiskBytes() const;

 private:
  struct State;

  explicit Store(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace warpkin::server
