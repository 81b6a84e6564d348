#pragma once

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

// Finds one pattern's matches in two steps. A scan finds the best subsequence of each slot. Then
// the bests become matches in order of rank; where a match has overlapped a slot's best, the rest
// of that slot is searched again, which happens to a slot twice at most.
class Matcher {
 public:
  // The most slots with a subsequence within the threshold that a thread holds.
  static constexpr size_t kMaxOverlapGroups = size_t{1} << 22U;

  // Borrows everything. `pattern` is prepared. `candidates` ascend, and share no slot.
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
  std::set<Key> taken_;
};

}  // namespace warpkin::core
