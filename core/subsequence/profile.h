#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "core/base/scheduler.h"
#include "core/cascade/search_stats.h"
#include "core/index/settings.h"
#include "core/series/recording.h"

namespace warpkin::core {

struct Profile {
  std::vector<double> distances;  // One for each start; NaN if its subsequence holds a gap.
  SearchStats stats;
  double seconds = 0;
};

// The distance from a valid pattern to the subsequence at each of `starts`, as Find computes it.
// The recording must hold all their points, and have the pattern's channels.
absl::StatusOr<Profile> DistanceProfile(const Recording& recording, PositionRange starts,
                                        ValuesView pattern, Normalize normalize,
                                        const Comparison& comparison, Job& job);

}  // namespace warpkin::core
