#pragma once

#include <memory>
#include <set>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "core/subsequence/find.h"
#include "core/subsequence/overlap_group_collector.h"

namespace warpkin::core {

// The subsequences whose keys are from `first` up to `end`, all of one recording. There are none if
// it ends before it starts.
struct KeyRange {
  Key first;
  Key end;
};

// Finds one pattern's matches in two steps. A scan finds the best subsequence of each overlap group
// (see OverlapGroupCollector). Then those become matches, the nearest first. Where a match clashes
// with a group's best, the rest of that group is searched again, which happens to a group twice at
// most.
//
// To tell which occurrences were crowded out, it makes the groups so short that each occurrence is
// the best of its group.
class Matcher {
 public:
  // The most groups with a subsequence within the threshold that a thread holds.
  static constexpr size_t kMaxOverlapGroups = size_t{1} << 22U;

  // Borrows everything. `pattern` is prepared. `candidates` ascend, and no two of them hold keys
  // that clash.
  Matcher(const RecordingSet& recordings, ValuesView pattern, std::span<const KeyRange> candidates,
          const SearchOptions& options, const FindOptions& find_options);
  ~Matcher();

  // Fills the result's lists and stats.
  absl::Status Run(size_t threads, Matches& result, Job& job) &&;

 private:
  class Scanner;

  absl::StatusOr<std::vector<ScoredKey>> ScanAll(size_t threads, SearchStats& stats, Job& job);
  absl::StatusOr<std::vector<ScoredKey>> ScanAgain(KeyRange range, Job& job);
  KeyRange CandidatesOf(Key group, Key beside) const;
  KeyRange StillFree(Key key) const;
  absl::StatusOr<bool> IsOccurrence(ScoredKey best, Job& job);
  Match MatchOf(ScoredKey scored) const;

  const RecordingSet& recordings_;
  const ValuesView pattern_;
  const std::span<const KeyRange> candidates_;
  const SearchOptions& options_;
  const Key spacing_;
  const Key group_size_;  // Below the spacing if and only if it looks for occurrences.
  NonOverlapThreshold threshold_;
  std::unique_ptr<Scanner> rescanner_;
  std::set<Key> taken_;  // The matches so far.
  // By group, the bests that have had their turn. It is kept only to find occurrences.
  absl::flat_hash_map<Key, Key> better_bests_;
};

}  // namespace warpkin::core
