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

namespace warpkin::core {

struct Pattern {
  ValuesView values;  // Must have passed ValidateValues.
  // Where the values were cut from, if from the set. Subsequences that overlap them are left out.
  const Recording* source = nullptr;
  int64_t source_start = 0;
};

// Only subsequences that lie wholly within these times are candidates. Both ends are inclusive.
struct TimeRange {
  double from = -std::numeric_limits<double>::infinity();
  double to = std::numeric_limits<double>::infinity();
  bool dates = false;  // Whether the ends were given as dates.
};

// FAILED_PRECONDITION if the range is in dates and the recording's times are plain numbers.
absl::Status ValidateClock(const Recording& recording, const TimeRange& times);

struct Match {
  const Recording* recording = nullptr;  // Owned by the set.
  int64_t start = 0;                     // The match is as long as the pattern.
  double distance = 0;
};

struct Matches {
  std::vector<Match> matches;  // By distance, id and start.
  SearchStats stats;
  std::string note;  // Why there was no candidate, if there was none.
  double seconds = 0;
};

// The best subsequences for each pattern that do not overlap a better one. Refuses a pattern with
// other channels than the set, and a bounded time range over a recording without times.
absl::StatusOr<std::vector<Matches>> Find(const RecordingSet& recordings,
                                          std::span<const Pattern> patterns,
                                          const SearchOptions& options, const TimeRange& times,
                                          Job& job);

}  // namespace warpkin::core
