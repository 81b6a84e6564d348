#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "warpkin/collection.h"
#include "warpkin/series.h"
#include "warpkin/settings.h"

namespace warpkin {

// Consecutive points of one recording, as many as you like. Positions count from 0.
struct RecordingPiece {
  std::string id;
  // Fixed by a recording's first piece; later ones may leave them empty.
  std::string label;
  Tags tags;
  // The position of the first point. Points that the recording already holds must be the same and
  // are not added again, so a retry is safe; a value may fill a gap. Default: where the call's last
  // piece of this recording ended. A first piece without one begins the whole recording, and
  // extends nothing.
  std::optional<int64_t> start;
  Values values;               // NaN marks a gap.
  std::vector<double> times;   // One for each point and strictly rising, or none.
  Clock clock = Clock::kNone;  // With times, kNone means the recording's clock or else kNumbers.
  // The points before `start` have expired, so a new or replaced recording begins there.
  bool after_expiry = false;
};

struct AppendAtEndOptions {
  bool create = false;  // Create the collection with `settings` if it is missing.
  Settings settings;    // What is set here must agree with an existing collection.
  // Makes the append safe to repeat: up to 128 bytes, different for each append. Default: a
  // NewToken, which the error names if the outcome is unknown.
  std::string token;
};

// A random token, for one append and its retries.
std::string NewToken();

struct AppendResult {
  Collection collection;
  bool created = false;
  // Each recording that was sent counts in one of these four.
  int64_t added = 0;
  int64_t extended = 0;
  int64_t replaced = 0;
  int64_t unchanged = 0;
  int64_t points = 0;     // Points that were written.
  bool repeated = false;  // Whether an earlier call with the same token wrote them.
};

// Both ends are inclusive, in the recordings' clock.
struct TimeRange {
  std::optional<double> from;
  std::optional<double> to;
  Clock clock = Clock::kNone;  // kUtc if the ends are dates, which a kNumbers recording refuses.
};

// Which points expire. Set one of the first two.
struct TrimOptions {
  std::optional<int64_t> before_position;
  std::optional<double> before_time;
  Clock clock = Clock::kNone;  // As in TimeRange.
  // At most one of these. Default: every recording.
  std::optional<std::vector<std::string>> ids;
  Filter filter;
};

struct TrimResult {
  Collection collection;
  int64_t trimmed = 0;  // The recordings that lost points.
  int64_t points = 0;
};

// A range with expired points is OUT_OF_RANGE. The default is all that is held.
struct ReadOptions {
  int64_t start = 0;
  std::optional<int64_t> length;  // The most points to read. Default: all to the end.
  TimeRange times;                // Narrows the range further.
};

// Values, or else the `length` points from `start` of the stored recording `id`. Subsequences that
// clash with a stored range are left out of its matches.
struct Pattern {
  Values values;
  std::string id;
  int64_t start = 0;
  int64_t length = 0;
  TimeRange times;  // With `id`: `from` takes the place of `start`, and `to` that of `length`.
};

// Both ends are inclusive.
struct PositionRange {
  std::optional<int64_t> from;
  std::optional<int64_t> to;
};

struct FindOptions {
  std::optional<int64_t> k;            // Default 1, or no limit when `max_distance` is set.
  std::optional<double> max_distance;  // Inclusive.
  Comparison comparison;
  Filter filter;
  TimeRange times;
  Pruning pruning = Pruning::kCascade;
  // Two subsequences of a recording clash if their starts differ by less: points ("120"), or a
  // percentage of the pattern's length ("25%"). Default "100%", no overlap.
  std::string spacing;
  PositionRange positions;  // Only subsequences wholly within these and `times` are candidates.
};

struct Match {
  std::string id;
  std::string label;
  int64_t start = 0;
  int64_t end = 0;  // One after the last point.
  double distance = 0;
  Clock clock = Clock::kNone;
  std::optional<double> start_time;  // Of the first and the last point, if there are times.
  std::optional<double> end_time;
};

struct Matches {
  size_t query = 0;            // The pattern's position in its batch.
  std::vector<Match> matches;  // By distance, id and start. None clashes with a better one.
  Report report;
  std::string note;  // Why there was no candidate, if there was none.
  Settings settings;
  int64_t spacing = 0;  // In points.
  // With `max_distance`: the distinct occurrences within it that clash with a better match, and so
  // are missing. A spacing of "25%" loses none.
  int64_t crowded_out = 0;
  int64_t pattern_length = 0;
  int64_t pattern_start = 0;  // Of a stored range.
};

struct ProfileOptions {
  std::string id;  // The recording. Default: the pattern's, or else the collection's only one.
  Comparison comparison;
  TimeRange times;
  PositionRange positions;
};

// The distances from a pattern to the subsequences at consecutive starts of one recording.
struct Profile {
  std::string id;
  int64_t start = 0;
  int64_t remaining = 0;          // The starts that later parts hold.
  std::vector<double> distances;  // NaN marks a subsequence that holds a gap.
  std::vector<double> times;      // Of each start, if the recording has times.
  Clock clock = Clock::kNone;
  int64_t pattern_length = 0;
  int64_t pattern_start = 0;  // Of a stored range.
  Report report;
  Settings settings;
};

}  // namespace warpkin
