#pragma once

#include <cstddef>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/scheduler.h"
#include "core/index/filter.h"
#include "core/index/row_set.h"
#include "core/index/settings.h"
#include "core/series/series.h"

namespace warpkin::core {

class Segment;

// One version of a collection of series. Immutable and safe to share between threads. A change
// makes a new snapshot that shares what did not change, at a cost that follows the change.
class Snapshot {
 public:
  // A segment, and those of its rows that have not been deleted.
  struct LiveSegment {
    std::shared_ptr<const Segment> segment;
    std::shared_ptr<const RowSet> live;
    int live_count = 0;
    size_t dead_bytes = 0;  // What the deleted rows take.
  };

  // What turns one snapshot into another. A replaced series is in both lists.
  struct Changes {
    std::vector<SeriesPtr> removed;
    std::vector<SeriesPtr> added;
  };

  explicit Snapshot(Settings settings) : settings_(std::move(settings)) {}

  const Settings& settings() const { return settings_; }
  size_t size() const;

  // Null if there is no such series.
  SeriesPtr Find(std::string_view id) const;

  // Up to `limit` matching series whose ids follow `after`, in id order. "" starts at the first.
  absl::StatusOr<std::vector<SeriesPtr>> List(const Filter& filter, std::string_view after,
                                              size_t limit, Job& job) const;
  absl::StatusOr<std::vector<SeriesPtr>> All(Job& job) const;

  // Adds valid series with distinct ids, replacing any stored under the same id. The first series
  // settle the channels and, if unset, the length. Series with other channels are refused.
  absl::StatusOr<Snapshot> With(std::vector<SeriesPtr> series, Job& job) const;

  // With, for series that differ from the stored ones in their labels and tags alone. Where that
  // is cheaper, the index of their values stays as it is.
  absl::StatusOr<Snapshot> Relabelled(std::span<const SeriesPtr> series, Job& job) const;

  // The same series under the settings that adding `series` would settle. If it succeeds, only an
  // interruption can fail With.
  absl::StatusOr<Snapshot> SettledFor(std::span<const SeriesPtr> series, Job& job) const;

  // Removes series; ids that are not there are ignored.
  absl::StatusOr<Snapshot> Without(std::span<const std::string> ids, Job& job) const;

  // The same series under another default comparison, with envelopes to match.
  absl::StatusOr<Snapshot> WithComparison(const Comparison& comparison, Job& job) const;

  // The same series with a name for each channel. That settles the channels.
  Snapshot WithChannelNames(const ChannelNames& names) const;

  // Compares series by address, at a cost that follows the segments that the two do not share.
  absl::StatusOr<Changes> ChangesSince(const Snapshot& earlier, Job& job) const;

  // Keeps the segments that later changes build to about this size. Rebuilding one then takes a
  // known amount of memory.
  void LimitSegments(size_t bytes) { segment_bytes_ = bytes; }

  // Compaction, in three steps, of which only the second is slow. `part` is OnlySegment or
  // WorthMerging of this or an earlier snapshot, and `compacted` is its Compacted. If this snapshot
  // still has all those segments, WithCompacted exchanges them, and keeps the series that have been
  // deleted since deleted.
  Snapshot OnlySegment(size_t index) const;
  // Segments that would cluster better as one, or none. What they become is not merged again.
  Snapshot WorthMerging() const;
  absl::StatusOr<Snapshot> Compacted(Job& job) const;
  Snapshot WithCompacted(const Snapshot& part, const Snapshot& compacted) const;

  // The memory that the series and their index take, and the part of it that compaction would free.
  size_t MemoryBytes() const;
  size_t DeadBytes() const;

  // About how much MemoryBytes grows with a series that is compared at `compared_length`.
  static size_t MemoryBytesToAdd(const Series& series, int compared_length);

  // In descending order of size.
  std::span<const LiveSegment> segments() const { return segments_; }

 private:
  Settings settings_;
  size_t segment_bytes_ = std::numeric_limits<size_t>::max();
  std::vector<LiveSegment> segments_;
};

}  // namespace warpkin::core
