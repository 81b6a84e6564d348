#pragma once

#include <cstddef>

#include "absl/functional/function_ref.h"
#include "core/mining/pair_refiner.h"

// Joins of the free items with themselves, blocks against blocks. A pair of blocks meets the boxes
// and the PAA, its ends, LB_Keogh and the crossing of its tubes. Only then are its pairs of items
// looked at. Both run on every thread that the job can get.
namespace warpkin::core {

// Offers the pool every pair within its threshold, unless it meets a pair at a distance of 0, when
// it stops. Calls progress(done, total) from any thread.
absl::Status JoinItems(const JoinContext& context, absl::FunctionRef<void(size_t, size_t)> progress,
                       SearchStats& stats, Job& job);

// For a pool that wants one pair at a distance of 0, whose first item is not before `from`. No
// bound tells such pairs apart, and there may be masses of them. So it goes through the items in
// order, and stops at the first.
absl::Status JoinExactRepeats(const JoinContext& context, Key from, SearchStats& stats, Job& job);

}  // namespace warpkin::core
