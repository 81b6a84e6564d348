#pragma once

#include "absl/status/statusor.h"
#include "core/base/scheduler.h"
#include "core/index/filter.h"
#include "core/index/recording_set.h"
#include "core/subsequence/range.h"

namespace warpkin::core {

struct SuggestedLength {
  int length = 0;  // At least kMinItemLength, and some gap-free stretch is as long.
  // The lag, in points, at which the data is most like itself. 0 if it shows no period, in which
  // case the length is only a guess from the amount of data.
  int period = 0;
  double correlation = 0;  // At that lag, from 0 to 1.
};

// A length of items for the recordings that pass the filter: one period, by the autocorrelation of
// a bounded sample of the range. The same data gives the same answer. It needs a few megabytes.
// FAILED_PRECONDITION if no gap-free stretch has kMinItemLength points.
absl::StatusOr<SuggestedLength> SuggestLength(const RecordingSet& recordings, const Filter& filter,
                                              const SearchRange& range, Job& job);

}  // namespace warpkin::core
