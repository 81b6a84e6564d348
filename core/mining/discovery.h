#pragma once

#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"
#include "core/base/scheduler.h"
#include "core/index/filter.h"
#include "core/measure/comparison.h"
#include "core/measure/spacing.h"
#include "core/series/recording.h"
#include "core/series/series.h"
#include "core/subsequence/range.h"

namespace warpkin::core {

inline constexpr int kMinItemLength = 2;
// The most points of recordings that one search takes in.
inline constexpr int64_t kMaxItemPoints = 1'000'000'000;

// What motifs and anomalies are sought among: a series, or a gap-free subsequence of a recording.
struct Item {
  // One of the two is set. The collection owns it.
  const Series* series = nullptr;
  const Recording* recording = nullptr;
  int64_t start = 0;  // 0 for a series.

  const Metadata& metadata() const { return series != nullptr ? *series : recording->metadata(); }

  bool operator==(const Item&) const = default;
};

// An item, and its distance from another.
struct ItemMatch {
  Item item;
  double distance = 0;

  bool operator==(const ItemMatch&) const = default;
};

// What the searches for motifs and for anomalies have in common.
struct DiscoveryOptions {
  Comparison comparison;
  size_t k = 1;
  Filter filter;  // Only the series or recordings that pass it have items.

  // These three are for recordings, and are ignored for series.
  int length = 0;  // Of an item.
  Spacing spacing;
  SearchRange range;  // An item lies wholly within it.

  Progress progress;  // The total is in no particular unit, and stays the same during a search.
};

// INVALID_ARGUMENT for k = 0.
absl::Status ValidateForSeries(const DiscoveryOptions& options);
// The same, and for a length that no series could have or a range that ValidateRange refuses.
absl::Status ValidateForRecordings(const DiscoveryOptions& options, int channels);

}  // namespace warpkin::core
