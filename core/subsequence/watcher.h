#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/cascade/options.h"
#include "core/cascade/search_stats.h"
#include "core/measure/spacing.h"
#include "core/subsequence/match_holder.h"
#include "core/subsequence/track.h"

namespace warpkin::core {

struct WatchPattern {
  Values values;  // Must have passed ValidateValues.
  // The recording that the values were cut from, if any, and where. Subsequences that clash with
  // them are left out.
  int64_t source_incarnation = 0;
  int64_t source_start = 0;
};

// The patterns of a watch, prepared once, and the step that takes its tracks over new points.
// Immutable and safe to share between threads.
//
// For each pattern and recording it goes through the starts in order. A subsequence within
// `max_distance` is held if none is, or if it is nearer than the held one, which is reported when
// the last start that clashes with it has been passed. So the reports do not depend on where one
// leg ends and the next begins.
class Watcher {
 public:
  // There must be a pattern, and all must have the channels of the recordings. Of the options it
  // takes the comparison, `max_distance` and the pruning.
  Watcher(std::vector<WatchPattern> patterns, const SearchOptions& options, Spacing spacing,
          Normalize normalize);

  const std::vector<WatchPattern>& patterns() const { return patterns_; }
  const SearchOptions& options() const { return options_; }
  Spacing spacing() const { return spacing_; }
  Normalize normalize() const { return normalize_; }

  // The length of a recording at which `match` is reported.
  int64_t DueAt(const WatchMatch& match) const {
    return prepared_[match.pattern].DueAt(match.start);
  }

  // Moves the track of each leg to its end, and returns the reports by leg, DueAt and pattern. A
  // leg has under 2³¹ points. Expired points count as gaps. After an error the tracks are as they
  // were.
  absl::StatusOr<std::vector<LegMatch>> Advance(std::span<const Leg> legs, SearchStats& stats,
                                                Job& job) const;

 private:
  // The indices of the legs, by how their subsequences reach the cascade.
  struct Routes {
    std::vector<int> indexed;
    std::vector<int> scanned;
    std::vector<int> all;
  };
  using ByPattern = std::vector<std::vector<LegMatch>>;

  Routes Route(std::span<const Leg> legs) const;
  absl::StatusOr<ByPattern> SearchIndexed(std::span<const Leg> legs, std::span<const int> indexed,
                                          SearchStats& stats, Job& job) const;

  std::vector<WatchPattern> patterns_;
  SearchOptions options_;
  Spacing spacing_;
  Normalize normalize_;
  std::vector<PreparedPattern> prepared_;
  std::map<int, std::vector<int>> by_length_;  // The indices of the patterns that are not flat.
};

}  // namespace warpkin::core
