#pragma once

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/scheduler.h"
#include "core/eval/ties.h"
#include "core/index/snapshot.h"

// Leave-one-out with a finer measure than right or wrong. On a few dozen series many settings have
// the same errors, and the one with the fewest is often only the luckiest. The margins by which the
// queries are right or wrong tell such settings apart.
namespace warpkin::core {

// How one query fares by its nearest other series.
struct Margin {
  // The logarithm of the distance to the nearest series of another class over that to the nearest
  // of its own. Positive if the query is right, and 0 at a tie. It may be infinite.
  double value = 0;
  Outcome outcome;
};

// `query` is a series of the snapshot, whose series are all labelled, with two classes at least.
absl::StatusOr<Margin> MarginOf(const Snapshot& snapshot, const Comparison& comparison,
                                const Series& query, Job& job);

// For each query, the chance of an error if its margin had Gaussian noise, as wide as Silverman's
// rule for these margins. Their mean is a smoothed estimate of the error rate. It stays the same if
// the distances are scaled or raised to a power, so it compares measures fairly.
std::vector<double> SmoothedErrors(std::span<const Margin> margins);

// Whether the mean of `errors` is above that of `rival` by over two standard errors of their
// differences. They are of the same queries, at least two.
bool IsClearlyWorse(std::span<const double> errors, std::span<const double> rival);

}  // namespace warpkin::core
