#pragma once

#include <limits>
#include <map>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/scheduler.h"
#include "core/cascade/options.h"
#include "core/cascade/search_stats.h"
#include "core/index/snapshot.h"

namespace warpkin::core {

struct Query {
  // A query by a series of the snapshot, which leaves that series out.
  static Query Stored(const Series& series) {
    return {.values = series.values.view(), .left_out = &series};
  }

  ValuesView values;  // As the user sent them; they must have passed ValidateValues.
  const Series* left_out = nullptr;
  std::shared_ptr<const Values> owned;  // Set if `values` would not outlive the query otherwise.
  // For this query alone, besides that of the options.
  double max_distance = std::numeric_limits<double>::infinity();
};

struct Hit {
  const Series* series = nullptr;  // Owned by the snapshot.
  double distance = 0;
};

// By distance, then by id.
inline bool HitLess(const Hit& a, const Hit& b) {
  if (a.distance != b.distance) return a.distance < b.distance;
  return IdLess(a.series->id, b.series->id);
}

using LabelCounts = std::map<std::string_view, size_t>;

struct Answer {
  std::vector<Hit> hits;  // In HitLess order.
  SearchStats stats;
  bool resampled = false;  // Whether the query was resampled to the collection's length.
  double seconds = 0;      // Time spent on this query.
  // The series that are as near as the last hit, and that only their ids keep out.
  LabelCounts ties_left_out;
};

// The exact nearest series to each query, on every thread that the job can get. Refuses a query
// with other channels than the collection, and unequal lengths under a lock-step measure.
absl::StatusOr<std::vector<Answer>> Search(const Snapshot& snapshot, std::span<const Query> queries,
                                           const SearchOptions& options, Job& job);

}  // namespace warpkin::core
