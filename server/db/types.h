#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/cascade/options.h"
#include "core/cascade/search_stats.h"
#include "core/index/filter.h"
#include "core/index/settings.h"
#include "core/series/channel_names.h"
#include "core/series/recording.h"
#include "core/snn/distance.h"
#include "core/subsequence/find.h"
#include "server/store/collection_kind.h"

// What is asked of the database, and what it answers. A question may borrow from its request. An
// answer owns all that it holds, so it outlives the version that it came from.
namespace warpkin::server::db {

// Takes each of several results as it is ready, outside any compute slot. An error ends the work.
template <class Result>
using Sink = absl::FunctionRef<absl::Status(Result)>;

// A primary distance, or the SNN distance on top of it.
struct DistanceSpec {
  core::Comparison comparison;
  std::optional<core::Snn> snn;
};

// The series or recordings with `ids`, in that order. Without ids, those that pass `filter`.
struct Selection {
  std::vector<std::string_view> ids;
  core::Filter filter;
  bool ignore_missing = false;  // Otherwise an unknown id is NOT_FOUND.
};

// A series or a recording without its values.
struct ItemInfo {
  std::shared_ptr<const core::Metadata> metadata;
  int64_t first = 0;  // The first position that has not expired.
  int64_t length = 0;
  int channels = 1;
  core::Clock clock = core::Clock::kNone;
  double first_time = 0;  // Both are set if it has a clock and holds a point.
  double last_time = 0;
  int64_t incarnation = 0;  // A recording's.
};

// The bytes of text in the id, the label and the tags.
inline size_t TextBytes(const core::Metadata& metadata) {
  size_t bytes = metadata.id.size() + metadata.label.size();
  for (const auto& [key, value] : metadata.tags) {
    bytes += key.size();
    if (const auto* text = std::get_if<std::string>(&value)) bytes += text->size();
  }
  return bytes;
}

struct Neighbor {
  std::string id;
  std::string label;
  double distance = 0;
  size_t shared = 0;  // This and the next are set under SNN.
  double primary_distance = 0;
};

// Valid values with the collection's channels, or a stored series.
struct Query {
  // `series` must come from the version that is asked. A search leaves it out of its own answer.
  static Query Stored(core::SeriesPtr series) {
    const core::ValuesView values = series->values.view();
    return {{values}, std::move(series)};
  }

  core::ArrangedValues values;
  core::SeriesPtr stored;
  std::string_view label;  // The true label, or empty if it is unknown.

  // What a set of shards tells each of them: a limit besides that of the options, and under SNN the
  // query's neighbourhood in the whole collection.
  double max_distance = std::numeric_limits<double>::infinity();
  std::span<const Neighbor> neighborhood;
};

using Queries = std::span<const Query>;

struct Answer {
  std::vector<Neighbor> neighbors;  // The nearest first.
  core::SearchStats stats;
  bool resampled = false;  // Whether the query was.
  double seconds = 0;
  // With `count_ties`: by label, the series as near as the last that only their ids keep out.
  std::map<std::string, size_t> ties_left_out;
};

// The sums over some searches.
struct Totals {
  uint64_t queries = 0;
  core::SearchStats stats;
  double seconds = 0;
};

struct SnnPair {
  double distance = 0;
  std::vector<std::string> shared_ids;  // In id order.
  Totals searches;
};

// Consecutive points of a recording.
struct Points {
  int64_t start = 0;
  core::Values values;
  std::vector<double> times;  // Empty without a clock.
};

// Valid values with the collection's channels, to find in its recordings.
struct Pattern {
  core::ArrangedValues values;
  // Where they were cut from, if from a stored recording. No match clashes with that range.
  std::string_view source_id;
  int64_t source_start = 0;
  double max_distance = std::numeric_limits<double>::infinity();  // As in Query.
};

// The best subsequences for one pattern. Those of several shards merge: take the first k of all
// `matches`, and if there are k, only the `crowded_out` that come before the last.
struct Matches {
  struct Recording {
    std::string id;
    std::string label;
    core::Clock clock = core::Clock::kNone;
  };
  struct Match {
    size_t recording = 0;  // An index into `recordings`.
    int64_t start = 0;
    double distance = 0;
    double start_time = 0;  // Of its first and its last point, if the recording has a clock.
    double end_time = 0;
  };

  int length = 0;                     // Of the pattern, and so of each match.
  std::vector<Recording> recordings;  // Those that the lists below name, each once.
  std::vector<Match> matches;         // By distance, id and start.
  std::vector<Match> crowded_out;     // Likewise; see core::Matches.
  core::SearchStats stats;
  core::Note note;
  double seconds = 0;
};

// The distances from a pattern to the subsequences at consecutive starts of one recording.
struct ProfilePart {
  int64_t start = 0;
  int64_t remaining = 0;          // The starts of the range that come after these.
  std::vector<double> distances;  // NaN where the subsequence holds a gap.
  core::Clock clock = core::Clock::kNone;
  std::vector<double> times;  // Of the starts; empty without a clock.
  core::SearchStats stats;
  double seconds = 0;
};

}  // namespace warpkin::server::db
