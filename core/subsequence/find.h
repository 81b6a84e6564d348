#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/scheduler.h"
#include "core/cascade/options.h"
#include "core/cascade/search_stats.h"
#include "core/index/recording_set.h"
#include "core/measure/spacing.h"
#include "core/subsequence/range.h"

namespace warpkin::core {

struct Pattern {
  ValuesView values;  // Must have passed ValidateValues.
  // Where the values were cut from, if from the set. What clashes with them is left out.
  const Recording* source = nullptr;
  int64_t source_start = 0;
  // For this pattern alone, besides that of the options.
  double max_distance = std::numeric_limits<double>::infinity();
};

// What a search of recordings needs besides SearchOptions.
struct FindOptions {
  SearchRange range;  // Only subsequences that lie wholly within it are candidates.
  Spacing spacing;
  bool lists_crowded_out = false;  // Whether to fill Matches::crowded_out.
};

// An occurrence is a candidate that beats all others that start up to this many points from it, so
// it is no shifted copy of another. At this spacing, every occurrence within the limits is a match.
inline int OccurrenceRadius(int pattern_length) { return (pattern_length + 3) / 4; }

struct Match {
  const Recording* recording = nullptr;  // Owned by the set.
  int64_t start = 0;                     // The match is as long as the pattern.
  double distance = 0;
};

// Why a search had no candidate. Of the notes on the shards of a collection, that of the highest
// rank is true of the whole.
struct Note {
  int rank = 0;
  std::string text;
};

struct Matches {
  std::vector<Match> matches;  // By distance, id and start.
  // The occurrences within max_distance that clash with a better match, in the same order. If there
  // are k matches, only those that come before the last.
  std::vector<Match> crowded_out;
  SearchStats stats;
  Note note;  // Empty if there was a candidate.
  double seconds = 0;
};

// The best subsequences for each pattern that clash with no better match. Refuses a pattern with
// other channels than the set, and a range that PointsWithin refuses for a searched recording.
absl::StatusOr<std::vector<Matches>> Find(const RecordingSet& recordings,
                                          std::span<const Pattern> patterns,
                                          const SearchOptions& options,
                                          const FindOptions& find_options, Job& job);

}  // namespace warpkin::core
