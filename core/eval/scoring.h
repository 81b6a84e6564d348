#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/base/mutex.h"
#include "core/base/scheduler.h"
#include "core/eval/evaluation_plan.h"

// What the evaluations and the tuning have in common.
namespace warpkin::core {

// Numbers the classes of a plan.
struct Classes {
  static absl::StatusOr<Classes> Of(const EvaluationPlan& plan, Job& job);

  std::vector<uint32_t> of_labelled;  // Indexed like EvaluationPlan::labelled.
  std::vector<size_t> query_places;   // Where each query is in EvaluationPlan::labelled.
  std::vector<size_t> sizes;
};

// A mean of ROC AUCs that is the same in whatever order threads add to it.
class MeanAuc {
 public:
  // `half_wins` counts 2 for each positive ranked before a negative and 1 for each tie.
  void Add(uint64_t half_wins, size_t positives, size_t negatives);
  double Value() const;

 private:
  __extension__ unsigned __int128 sum_ = 0;  // In units of 2^-62.
  size_t count_ = 0;
};

// Lets parallel steps add to shared results one at a time, and counts them. Thread-safe.
class StepRecorder {
 public:
  // Borrows `progress`.
  StepRecorder(const Progress& progress, size_t steps) : progress_(progress), steps_(steps) {}

  // Runs `write` under a lock, and tells `progress` that one more step is done.
  void Finish(absl::FunctionRef<void()> write);

 private:
  const Progress& progress_;
  const size_t steps_;
  Mutex mutex_;
  size_t done_ ABSL_GUARDED_BY(mutex_) = 0;
};

// Runs `score` for each query of a plan on all threads. It hands its results to `record`, which
// runs one function at a time and tells `progress`.
using Record = absl::FunctionRef<void(absl::FunctionRef<void()>)>;
absl::Status ForEachQuery(const EvaluationPlan& plan, const Progress& progress, Job& job,
                          absl::FunctionRef<absl::Status(size_t, Record, Job&)> score);

}  // namespace warpkin::core
