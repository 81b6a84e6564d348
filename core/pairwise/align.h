#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "core/base/scheduler.h"
#include "core/index/settings.h"

namespace warpkin::core {

// Two points that a path pairs, as positions in the prepared series, counted from 0.
struct PointPair {
  int a = 0;
  int b = 0;

  bool operator==(const PointPair&) const = default;
};

// A cheapest path between two series, prepared as for Distance. Points that ERP, EDR or LCSS skip
// are in no pair. It holds about 150 rows of the band at most, or a few megabytes.
absl::StatusOr<std::vector<PointPair>> Align(const Settings& settings, const Comparison& comparison,
                                             ValuesView a, ValuesView b, Job& job);

}  // namespace warpkin::core
