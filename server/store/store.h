#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/scheduler.h"
#include "core/index/settings.h"
#include "core/series/recording.h"
#include "core/series/series.h"
#include "server/store/collection_kind.h"

namespace warpkin::server {

// A hint. A store may let small writes share a transaction, and take a path for a large one that
// costs more to start, and less for each byte.
enum class WriteSize : uint8_t { kSmall, kMedium, kLarge };

// A collection as it was last written. The list of the other kind is empty.
struct StoredCollection {
  std::string name;
  CollectionKind kind = CollectionKind::kSeries;
  core::Settings settings;
  std::vector<core::SeriesPtr> series;
  std::vector<core::RecordingPtr> recordings;
  int64_t sequence = 0;  // At least that of its last commit, and below that of its next.
};

// What Store::Write returns in place of a sequence number if the change altered nothing.
inline constexpr int64_t kNoCommit = 0;

// A receipt is kept for at least this many later writes to the store.
inline constexpr int64_t kWritesToKeepReceipt = 2'000'000;

// What an append did. Each recording that it sent counts in one of the first four.
struct AppendCounts {
  int64_t added = 0;
  int64_t extended = 0;
  int64_t replaced = 0;
  int64_t unchanged = 0;
  int64_t points = 0;

  bool operator==(const AppendCounts&) const = default;
};

// What is remembered of an append with a token.
struct AppendReceipt {
  std::string token;
  int64_t digest = 0;  // Of its pieces.
  AppendCounts counts;

  bool operator==(const AppendReceipt&) const = default;
};

// What became of a stored recording. `recording` has its incarnation, label and tags. A store adds
// the points of added(), forgets those before first(), and takes the values in `filled` anew.
struct RecordingChange {
  // Points that expired in the write that brought them are left out, so this may start past
  // `old_length`. All earlier points have then expired too.
  core::PositionRange added() const {
    return {std::max(old_length, recording->first()), recording->length()};
  }

  core::RecordingPtr recording;
  int64_t old_first = 0;
  int64_t old_length = 0;
  std::vector<core::PositionRange> filled;  // Held, and before `old_length`. They may overlap.
};

// The changes of one Store::Write. Arguments must be valid already, and are not kept.
// An unknown collection is NOT_FOUND, and one of the other kind FAILED_PRECONDITION.
class Transaction {
 public:
  virtual ~Transaction() = default;

  // ALREADY_EXISTS if the name is taken.
  virtual absl::Status CreateCollection(std::string_view name, CollectionKind kind,
                                        const core::Settings& settings) = 0;
  virtual absl::Status DropCollection(std::string_view name) = 0;
  virtual absl::Status ChangeSettings(std::string_view name, const core::Settings& settings) = 0;

  // A put replaces what is stored under the same id. A delete ignores ids that are not there.
  // A recording is stored with all that its RecordingOrigin holds.
  virtual absl::Status PutSeries(std::string_view collection,
                                 std::span<const core::SeriesPtr> series) = 0;
  virtual absl::Status DeleteSeries(std::string_view collection,
                                    std::span<const std::string> ids) = 0;
  virtual absl::Status PutRecording(std::string_view collection,
                                    const core::Recording& recording) = 0;
  virtual absl::Status DeleteRecordings(std::string_view collection,
                                        std::span<const std::string> ids) = 0;

  // Gives each series or recording the label and the tags of the entry with its id, in place of
  // those that it has, and leaves its points. Ids are distinct; those not there are ignored.
  virtual absl::Status Relabel(std::string_view collection,
                               std::span<const core::Metadata> entries) = 0;

  // Appends to, trims and fills stored recordings with distinct ids. It should cost what the
  // changes add: a write may bring one point each for many thousands of recordings.
  virtual absl::Status ChangeRecordings(std::string_view collection,
                                        std::span<const RecordingChange> changes) = 0;

  // For a collection of recordings. It also forgets a few receipts that are old enough.
  virtual absl::Status PutReceipt(std::string_view collection, const AppendReceipt& receipt) = 0;
};

// Everything that must survive a restart. Safe to call from any thread.
class Store {
 public:
  using Change = std::function<absl::Status(Transaction&)>;

  virtual ~Store() = default;

  // Reads and verifies everything, handing `take` one collection at a time. DATA_LOSS names what is
  // damaged; serve nothing after an error. Gives CANCELLED soon after `stop`, which several threads
  // may call, returns true.
  virtual absl::Status Load(const std::function<absl::Status(StoredCollection)>& take,
                            const std::function<bool()>& stop) = 0;

  // Gives up the series, recordings and lost writes that Load reports, and describes each. For an
  // operator who has no backup and asks for it.
  virtual absl::StatusOr<std::vector<std::string>> DropDamaged() = 0;

  // Runs `change` as one transaction, and returns the commit's sequence number, or kNoCommit. That
  // is above the number of every earlier commit to the same collections, also across restarts.
  // OK means that all of it is on disk; an error, from `change` or from the disk, leaves none of
  // it. A full disk is RESOURCE_EXHAUSTED and later writes may succeed. After any other fault of
  // the disk every write is UNAVAILABLE until the store is opened again, which may then turn out to
  // hold the write that met the fault, whole.
  //
  // `change` may run on another caller's thread, and again after an attempt that was rolled back.
  // `interruption`, which may be empty, ends the wait for other writes and a long change.
  virtual absl::StatusOr<int64_t> Write(const Change& change, WriteSize size,
                                        const core::Interruption& interruption) = 0;
  absl::StatusOr<int64_t> Write(const Change& change, WriteSize size = WriteSize::kSmall) {
    return Write(change, size, {});
  }

  // Finishes what writes have left for later: it erases what they deleted, and gives the space
  // back. Writes go on between its steps. Call it every second or so.
  virtual absl::Status Tidy(const core::Interruption& /*interruption*/) { return absl::OkStatus(); }

  // Merges small appends into large pieces, if enough have gathered. Writes go on between its
  // steps. Call it every second or so; if nobody does, the writes do it themselves.
  virtual absl::Status MergeAppends(const core::Interruption& /*interruption*/) {
    return absl::OkStatus();
  }

  // Nothing if the collection has no receipt with this token, or is not there. It may wait for a
  // write that is under way.
  virtual absl::StatusOr<std::optional<AppendReceipt>> FindReceipt(
      std::string_view collection, std::string_view token,
      const core::Interruption& interruption) = 0;
  absl::StatusOr<std::optional<AppendReceipt>> FindReceipt(std::string_view collection,
                                                           std::string_view token) {
    return FindReceipt(collection, token, {});
  }

  // Hands `send` the bytes of a backup file, in order, at most 1 MiB at a time. The backup holds
  // every write that returned before the call, and writes go on meanwhile. RESOURCE_EXHAUSTED if
  // there is no room for it now. Gives CANCELLED soon after `stop`, if not null, returns true.
  virtual absl::Status Backup(const std::function<absl::Status(std::string_view bytes)>& send,
                              const std::function<bool()>& stop) = 0;

  // A folder with room for a backup, or empty for that of temporary files.
  virtual std::string ScratchPlace() const { return ""; }

  virtual int64_t DiskBytes() const = 0;
};

}  // namespace warpkin::server
