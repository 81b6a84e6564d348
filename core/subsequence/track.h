#pragma once

#include <cstdint>
#include <vector>

#include "core/series/recording.h"

namespace warpkin::core {

// A subsequence within a watch's limit. It outlives its points, which may expire.
struct WatchMatch {
  int pattern = 0;  // An index into the watch's patterns.
  int64_t start = 0;
  double distance = 0;
  double start_time = 0;  // Of its first and its last point, if the recording has a clock.
  double end_time = 0;

  bool operator==(const WatchMatch&) const = default;
};

// How far a watch has come in one recording. It is all that the watch remembers of it.
struct Track {
  int64_t first = 0;             // No subsequence that starts earlier is a candidate.
  int64_t passed = 0;            // Those that end before this position have been compared.
  std::vector<WatchMatch> held;  // In order of pattern, and at most one for each.

  bool operator==(const Track&) const = default;
};

// A track, and the points to take it over: those from `track->passed` up to `until`. Borrows both.
struct Leg {
  const Recording* recording = nullptr;
  Track* track = nullptr;
  int64_t until = 0;
};

// A match in the recording of the leg with this index.
struct LegMatch {
  int leg = 0;
  WatchMatch match;
};

}  // namespace warpkin::core
