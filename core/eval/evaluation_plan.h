#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "core/index/snapshot.h"

namespace warpkin::core {

// The most matrix cells that one evaluation may cover: queries x labelled series x band.
inline constexpr double kMaxEvaluationCells = 1e13;

struct Sample {
  size_t size = 0;  // 0, or more than there are, takes every labelled series.
  uint64_t seed = 0;
};

// The series that an evaluation ranks and those that it asks about. Both are in id order.
struct EvaluationPlan {
  std::vector<SeriesPtr> labelled;
  std::vector<SeriesPtr> queries;  // All of `labelled`, or a sample.
  size_t class_count = 0;

  bool sampled() const { return queries.size() < labelled.size(); }
};

// Plans an evaluation, a sweep or a tuning; for the last, pass the comparison with a full window.
// The sample depends only on the seed and the ids. FAILED_PRECONDITION for fewer than two classes,
// and RESOURCE_EXHAUSTED, naming a sample size that fits, for work above kMaxEvaluationCells.
absl::StatusOr<EvaluationPlan> PlanEvaluation(const Snapshot& snapshot,
                                              const Comparison& comparison, const Sample& sample,
                                              Job& job);

}  // namespace warpkin::core
