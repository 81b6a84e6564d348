#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/eval/snn_control.h"
#include "core/snn/graph_cache.h"
#include "core/subsequence/find.h"
#include "server/db/context.h"
#include "server/db/types.h"
#include "server/db/watch_types.h"
#include "server/store/cluster_types.h"

namespace warpkin::core {
class Watcher;
}  // namespace warpkin::core

namespace warpkin::server::db {

// Points of one recording: from `start` on, at most `length` of them, and only those within
// `times`.
struct RecordingRange {
  std::string_view id;
  int64_t start = 0;
  int64_t length = std::numeric_limits<int64_t>::max();
  std::optional<core::TimeRange> times;
};

// The positions that a range comes to, from the first to one after the last.
struct LocatedRange {
  ItemInfo recording;
  int64_t start = 0;
  int64_t end = 0;
};

struct RecordingOutline;

struct ReadyGraph {
  core::GraphInfo info;
  core::SearchStats stats;  // Of the searches that this caller waited for.
};

// The series or recordings of a collection at one version, open for one caller. Every read but the
// whole-collection jobs is made of these primitives. Unless it says otherwise, a primitive takes
// the compute slot that it needs, so call it outside one.
class Shard {
 public:
  virtual ~Shard() = default;

  // Up to `limit` matching series or recordings whose ids follow `after`, in id order.
  virtual absl::StatusOr<std::vector<ItemInfo>> List(const core::Filter& filter,
                                                     std::string_view after, size_t limit) = 0;

  // Series.

  // NOT_FOUND for an unknown id. It needs no compute slot.
  virtual absl::StatusOr<core::SeriesPtr> Fetch(std::string_view id) = 0;
  virtual absl::StatusOr<std::vector<core::SeriesPtr>> Fetch(const Selection& selection) = 0;

  // The `options.k` nearest series to each query, within `options.max_distance`.
  virtual absl::StatusOr<std::vector<Answer>> Search(Queries queries,
                                                     const core::SearchOptions& options) = 0;

  // Hands `take` the distances from each row to each column, a block of whole rows at a time.
  // Neither list may be empty.
  virtual absl::Status Distances(const DistanceSpec& distance, Queries rows, Queries columns,
                                 const ProgressWriter& progress,
                                 Sink<std::span<const double>> take) = 0;

  // Shared nearest neighbours.

  // Waits for a neighbour graph that serves `s`. The next two do so too, but tell of no progress.
  virtual absl::StatusOr<ReadyGraph> ObtainGraph(const core::Comparison& comparison, size_t s,
                                                 const ProgressWriter& progress) = 0;
  virtual absl::StatusOr<core::ListTies> CountTies(const core::Comparison& comparison,
                                                   size_t s) = 0;
  virtual absl::StatusOr<std::vector<Answer>> SnnSearch(const core::Snn& snn, Queries queries,
                                                        const core::SearchOptions& options) = 0;

  // In a cluster, for the graphs of other shards: the series whose values differ from those at the
  // version `other`. ABORTED if that version is gone, or if they are too many to send.
  virtual absl::StatusOr<core::SeriesChanges> ChangesSince(const VersionId& other) = 0;

  // Recordings. The first two need no compute slot.

  // NOT_FOUND for an unknown id, and OUT_OF_RANGE if the range starts past the recording's end.
  virtual absl::StatusOr<LocatedRange> Locate(const RecordingRange& range) = 0;

  // The recording must have these points.
  virtual absl::StatusOr<Points> Read(std::string_view id, int64_t start, int count) = 0;

  // The extremes of a range in up to `pixels` equal parts. It refuses what Locate does.
  virtual absl::StatusOr<RecordingOutline> Outline(const RecordingRange& range, int pixels) = 0;

  // The `options.k` best subsequences for each pattern, within `options.max_distance`.
  virtual absl::StatusOr<std::vector<Matches>> Find(std::span<const Pattern> patterns,
                                                    const core::SearchOptions& options,
                                                    const core::FindOptions& find_options) = 0;

  // The distances at the first `most_starts` starts of the subsequences that lie in a valid range.
  virtual absl::StatusOr<ProfilePart> DistanceProfile(std::string_view id,
                                                      const core::SearchRange& range,
                                                      int most_starts, core::ValuesView pattern,
                                                      const core::Comparison& comparison) = 0;

  // Watches. The shard keeps nothing of them.

  // The recordings that commits after the number `since` have added or changed, in no order. It may
  // list others too, and some twice. With -1 it lists all.
  virtual absl::StatusOr<std::vector<RecordingState>> ListChanged(const core::Filter& filter,
                                                                  int64_t since) = 0;

  // Moves the track of each leg to the leg's end, and returns the matches that fall due on the way.
  virtual absl::StatusOr<WatchReports> Advance(const core::Watcher& watcher,
                                               std::span<const WatchLeg> legs) = 0;
};

}  // namespace warpkin::server::db
