#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/scheduler.h"
#include "core/eval/ties.h"
#include "core/index/snapshot.h"

namespace warpkin::core {

struct WindowScore {
  int percent = 0;
  ErrorTally leave_one_out;
  double cell_share = 0;  // Matrix cells that a search at this window computes, over all cells.
};

struct Tuning {
  std::vector<WindowScore> curve;  // Every whole percentage from 0 to 100.

  // The smallest with the fewest errors, of those that pass ErrorTally::Check. If none does, the
  // refusal of the widest.
  absl::StatusOr<int> BestPercent(const Comparison& comparison) const;
};

// The leave-one-out error of `queries`, which are labelled series of the snapshot, at every
// window. Unlabelled series are nobody's neighbour. Refuses a lock-step measure, and fewer than
// two labelled series.
absl::StatusOr<Tuning> TuneWindow(const Snapshot& snapshot, const Comparison& comparison,
                                  std::span<const SeriesPtr> queries, const Progress& progress,
                                  Job& job);

}  // namespace warpkin::core
