#pragma once

// A store that the nodes of a cluster share. It keeps each version of a collection for a while.
// Every call may wait for the network, ends soon after its interruption, which may be empty, and is
// UNAVAILABLE while the store cannot be reached.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/base/scheduler.h"
#include "server/store/cluster_types.h"
#include "server/store/store.h"

namespace warpkin::server {

// Hears of the memory of each thing that a read keeps. An error ends the read.
using AdmitBytes = std::function<absl::Status(size_t)>;

// The earliest point of a recording that a write concerns, by position or by time. By default it
// concerns none that is stored.
struct Touch {
  std::string_view id;
  int64_t position = std::numeric_limits<int64_t>::max();
  double time = std::numeric_limits<double>::infinity();
};

// A transaction that can also read. It is rolled back unless it commits. Its first use of a name
// waits for the other writers of that name, on all nodes, and shuts them out until its end.
class SharedTransaction : public Transaction {
 public:
  // With the changes so far. Nothing if there is no such collection.
  virtual absl::StatusOr<std::optional<CollectionHead>> Head(std::string_view name) = 0;

  // Hands `take` each of these series that is there, with the index of its id.
  virtual absl::Status ReadSeries(
      std::string_view collection, const std::vector<std::string_view>& ids,
      absl::FunctionRef<absl::Status(size_t, core::SeriesPtr)> take) = 0;

  // The *ends* of those of these distinct recordings that are there: each looks as if points before
  // those touched had expired. ChangeRecordings takes changes to such ends, and applies the
  // retention to what they left out.
  virtual absl::StatusOr<std::vector<core::RecordingPtr>> ReadEnds(std::string_view collection,
                                                                   std::span<const Touch> touches,
                                                                   const AdmitBytes& admit) = 0;

  // The metadata of the series or recordings with these ids, or of all if there are none.
  virtual absl::Status Scan(std::string_view collection, const std::vector<std::string_view>& ids,
                            absl::FunctionRef<absl::Status(core::Metadata)> take) = 0;

  // As Store::Write. RESOURCE_EXHAUSTED if no live node could hold some of the growth.
  virtual absl::StatusOr<int64_t> Commit() = 0;
};

// Asks what turns one version of a shard into another, later or earlier.
struct ChangesRequest {
  std::string collection;
  ShardNumber shard;
  std::optional<VersionId> from;  // Without it, all that the shard holds is read.
  VersionId to;
  // Gives a recording of the shard as it is at `from`.
  std::function<core::RecordingPtr(std::string_view id)> find;
  AdmitBytes admit;
};

struct Changes {
  CollectionHead head;
  std::vector<std::string> removed;
  // New or changed. None of their ids is among `removed`.
  std::vector<core::SeriesPtr> series;
  std::vector<core::RecordingPtr> recordings;
};

// A node's standing connection to the store, for one thread.
class Presence {
 public:
  virtual ~Presence() = default;

  // The names of the collections with new commits, waiting up to `timeout` for one. It misses those
  // from before the presence began, and may miss others.
  virtual absl::StatusOr<std::vector<std::string>> AwaitCommits(
      std::chrono::milliseconds timeout) = 0;

  // Call it every second. It renews `entry` unless that has no address, and returns all entries.
  // It also ends the transactions of nodes that have stopped calling it.
  virtual absl::StatusOr<std::vector<NodeEntry>> Heartbeat(const NodeEntry& entry) = 0;

  // Of all collections, with only their names and versions.
  virtual absl::StatusOr<std::vector<CollectionHead>> ReadVersions() = 0;
};

class SharedStore : public Store {
 public:
  using Stop = core::Interruption;

  virtual absl::StatusOr<std::unique_ptr<SharedTransaction>> Begin(const Stop& stop) = 0;

  virtual absl::StatusOr<std::optional<CollectionHead>> ReadHead(const std::string& name,
                                                                 const Stop& stop) = 0;
  virtual absl::StatusOr<std::vector<CollectionHead>> ReadHeads(const Stop& stop) = 0;

  // ABORTED if the store does not have the version `to`, and else OUT_OF_RANGE if it lacks `from`.
  virtual absl::StatusOr<Changes> ReadChanges(const ChangesRequest& request, const Stop& stop) = 0;

  virtual absl::StatusOr<std::unique_ptr<Presence>> Attend(const Stop& stop) = 0;
  virtual absl::StatusOr<std::vector<NodeEntry>> ReadNodes(const Stop& stop) = 0;
  virtual absl::Status Announce(const NodeEntry& entry, const Stop& stop) = 0;
  virtual absl::Status Leave(const std::string& address, const Stop& stop) = 0;

  // Forgets the versions that were replaced more than `keep` before the slowest node's, and merges
  // small pieces. Any node may call it; one at a time does the work.
  virtual absl::Status Purge(std::chrono::seconds keep, const Stop& stop) = 0;
};

}  // namespace warpkin::server
