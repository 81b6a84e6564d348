#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "core/index/snapshot.h"

namespace warpkin::core {

// [segment][row]: how far from a query each series may be.
using RowLimits = std::span<const std::vector<double>>;

// The series of a snapshot that pass a filter: what a search compares, and what a list shows.
struct Selection {
  static absl::StatusOr<Selection> Of(const Snapshot& snapshot, const Filter& filter, Job& job);

  // Takes `size` rows of the snapshot's next segment.
  void Add(const Segment& segment, std::shared_ptr<const RowSet> chosen, int size);

  std::vector<std::shared_ptr<const RowSet>> rows;  // For each segment; null if it has none.
  size_t count = 0;
  size_t points = 0;  // The sum of their lengths. All lengths are as compared.
  int shortest = 0;
  int longest = 0;
  RowLimits limits;  // Empty unless the series have limits of their own.
};

}  // namespace warpkin::core
