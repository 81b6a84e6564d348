#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/subsequence/track.h"
#include "server/db/types.h"

// What a watch asks of a shard, and what it answers.
namespace warpkin::server::db {

// What a watch must know of a recording to tell whether it has work there.
struct RecordingState {
  std::string id;
  int64_t incarnation = 0;
  int64_t first = 0;  // It holds the positions from `first` up to `length`.
  int64_t length = 0;
  bool selected = false;  // Whether it passes the filter.
};

// A recording's track, and the length to take it to. Borrows the id and the track.
struct WatchLeg {
  std::string_view id;
  core::Track* track = nullptr;
  int64_t until = 0;
};

struct WatchReports {
  struct OfLeg {
    size_t leg = 0;
    std::string label;
    core::Clock clock = core::Clock::kNone;
    std::vector<core::WatchMatch> matches;  // In the order in which they fell due.
  };

  std::vector<OfLeg> legs;  // Those with a match, each once.
  core::SearchStats stats;
};

}  // namespace warpkin::server::db
