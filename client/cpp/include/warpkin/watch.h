#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "warpkin/recording.h"
#include "warpkin/series.h"
#include "warpkin/settings.h"

namespace warpkin {

struct WatchOptions {
  std::optional<double> max_distance;  // Required; inclusive.
  std::string spacing;                 // Points ("12") or a percentage ("25%"). Default "100%".
  Comparison comparison;               // Default: the collection's when the watch first began.
  Filter filter;
  // With an empty cursor, begin at each recording's first point and not at its present end.
  bool from_start = false;
  // Go on if points expire before the watch reaches them. Otherwise that is OUT_OF_RANGE.
  bool skip_expired = false;
  Pruning pruning = Pruning::kCascade;
};

struct WatchMatch : Match {
  size_t query = 0;  // The pattern's position among the watch's.
};

// Stretches of a recording that were not compared, since their points had expired.
struct SkippedStretches {
  std::string id;
  int64_t start = 0;  // The first of their starts, and the one after the last.
  int64_t end = 0;
};

// Any may be empty. An error from one ends the watch.
struct WatchSinks {
  Sink<WatchMatch> match;  // The cursor passes a match once this has returned OK.
  Sink<SkippedStretches> skipped;
  Sink<Settings> begun;     // Before any match, and again after each reconnection.
  Sink<absl::Status> lost;  // Why the watch is about to reconnect; once for each outage.
};

// Where a watch has come: resuming from it repeats no match and misses none. It serves one watch at
// a time, and any thread may read it meanwhile.
class WatchCursor {
 public:
  // An empty one, for a new watch.
  WatchCursor();
  WatchCursor(WatchCursor&&) noexcept;
  WatchCursor& operator=(WatchCursor&&) noexcept;
  ~WatchCursor();

  // Reads what Serialize wrote. Anything else is INVALID_ARGUMENT, here or from the watch.
  static absl::StatusOr<WatchCursor> Parse(std::string_view bytes);

  // Empty until a watch has begun.
  std::string Serialize() const;

  // How often it has changed, which tells whether it needs saving.
  uint64_t changes() const;

  struct State;
  State& state() { return *state_; }  // For the client's own use.

 private:
  std::unique_ptr<State> state_;
};

}  // namespace warpkin
