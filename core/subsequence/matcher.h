#pragma once

#include <set>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/subsequence/find.h"
#include "core/subsequence/overlap_group_collector.h"

namespace warpkin::core {

// The subsequences whose keys are from `first` up to `end`, all of one recording.
struct KeyRange {
  Key first;
  Key end;
};

// Finds one pattern's matches in two steps. A scan finds the best subsequence of each overlap group
// (see OverlapGroupCollector). Then those become matches, the nearest first. Where a match has
// overlapped a group's best, the rest of that group is searched again, which happens to a group
// twice at most.
class Matcher {
 public:
  // The most groups with a subsequence within the threshold that a thread holds.
  static constexpr size_t kMaxOverlapGroups = size_t{1} << 22U;

  // Borrows everything. `pattern` is prepared. `candidates` ascend, and share no overlap group.
  Matcher(const RecordingSet& recordings, ValuesView pattern, std::span<const KeyRange> candidates,
          const SearchOptions& options);

  absl::StatusOr<std::vector<Match>> Run(size_t threads, SearchStats& stats, Job& job) &&;

 private:
  class Scanner;

  absl::StatusOr<std::vector<ScoredKey>> ScanAll(size_t threads, SearchStats& stats, Job& job);
  KeyRange StillFree(Key key) const;

  const RecordingSet& recordings_;
  ValuesView pattern_;
  Key width_;
  std::span<const KeyRange> candidates_;
  const SearchOptions& options_;
  NonOverlapThreshold threshold_;
  std::set<Key> taken_;  // The matches so far.
};

}  // namespace warpkin::core
