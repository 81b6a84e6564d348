#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "server/store/postgres/connection.h"
#include "server/store/postgres/rows.h"
#include "server/store/shared_store.h"

namespace warpkin::server::postgres {

// One collection within a transaction that holds its writer's lock. It does for that collection
// what SharedTransaction states, and keeps the head's counts. Puts wait until Flush, so that one
// COPY takes them all; flush before any other call.
class LockedCollection {
 public:
  // Changes belong to the commit `sequence`.
  LockedCollection(Connection& connection, CollectionHead head, int64_t sequence);

  const CollectionHead& head() const { return head_; }
  void ChangeSettings(const core::Settings& settings);

  void Put(std::span<const core::SeriesPtr> series);
  void Put(const core::Recording& recording) { new_recordings_.push_back(recording); }
  absl::Status Flush();

  absl::Status Scan(const std::vector<std::string_view>& ids,
                    absl::FunctionRef<absl::Status(core::Metadata)> take);
  absl::Status Delete(const std::vector<std::string_view>& ids);
  absl::Status Relabel(std::span<const core::Metadata> entries);

  absl::Status ReadSeries(const std::vector<std::string_view>& ids,
                          absl::FunctionRef<absl::Status(size_t, core::SeriesPtr)> take);

  absl::StatusOr<std::vector<core::RecordingPtr>> ReadEnds(std::span<const Touch> touches,
                                                           const AdmitBytes& admit);
  absl::Status ChangeRecordings(std::span<const RecordingChange> changes);
  absl::Status PutReceipt(const AppendReceipt& receipt);

  // Writes the new head, and says whether anything changed.
  absl::StatusOr<bool> Finish();

 private:
  // A stored recording, and the positions that it holds.
  struct Extent {
    RecordingRow row;
    int64_t first = 0;
    int64_t length = 0;
    double last_time = 0;
  };

  struct NewSeries {
    int64_t hash = 0;
    size_t number = 0;  // In the order of the puts.
    core::SeriesPtr series;
  };

  struct Growth {
    int64_t size = 0;
    int64_t points = 0;
  };

  // Marks the collection as changed, and gives the version that changes belong to.
  const VersionId& Change();
  void Count(int64_t hash, int64_t size, int64_t points);

  // Runs `sql`, which holds ByIds, on some ids at a time. `take` gets the index of each row's id,
  // which must be its last column.
  absl::Status QueryByIds(const std::string& sql, const std::vector<std::string_view>& ids,
                          absl::FunctionRef<absl::Status(size_t, const Row&)> take);
  // Ends the life of these rows, and counts the series among them.
  absl::Status Kill(const std::vector<std::string_view>& ids);

  absl::Status FlushSeries();
  absl::Status RelabelSeries(std::span<const core::Metadata> entries);

  absl::Status FlushRecordings();
  absl::Status RelabelRecordings(std::span<const core::Metadata> entries);
  absl::Status WriteRecordingRows(const std::vector<std::string_view>& ids);
  // Brings those that are there into `extents_`.
  absl::Status ReadExtents(const std::vector<std::string_view>& ids);
  Extent* FindExtent(std::string_view id);

  Connection& connection_;
  CollectionHead head_;
  const int64_t sequence_;
  bool changed_ = false;
  std::map<int, Growth> growth_;    // By slot.
  int64_t growth_by_settings_ = 0;  // Bytes, over all slots.

  std::vector<NewSeries> new_series_;
  absl::flat_hash_set<int64_t> absent_;  // Hashes known to have no series.

  std::vector<core::Recording> new_recordings_;
  absl::flat_hash_map<std::string, Extent> extents_;
};

}  // namespace warpkin::server::postgres
