#include "core/eval/scoring.h"

#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "common/status_macros.h"
#include "core/base/yielding.h"

namespace warpkin::core {
namespace {

constexpr double kUnitsPerAuc = 0x1p62;

}  // namespace

absl::StatusOr<Classes> Classes::Of(const EvaluationPlan& plan, Job& job) {
  Classes classes{.sizes = std::vector<size_t>(plan.class_count)};
  absl::flat_hash_map<std::string_view, uint32_t> numbers;
  WK_RETURN_IF_ERROR(ForEachIndex(plan.labelled.size(), job, [&](size_t place) {
    const SeriesPtr& series = plan.labelled[place];
    const size_t queries_met = classes.query_places.size();
    if (queries_met < plan.queries.size() && plan.queries[queries_met] == series) {
      classes.query_places.push_back(place);
    }
    const auto [entry, is_new] = numbers.emplace(series->label, numbers.size());
    const uint32_t number = entry->second;
    classes.of_labelled.push_back(number);
    ++classes.sizes[number];
  }));
  return classes;
}

void MeanAuc::Add(uint64_t half_wins, size_t positives, size_t negatives) {
  const double auc =
      static_cast<double>(half_wins) / static_cast<double>(2 * positives * negatives);
  sum_ += static_cast<uint64_t>(auc * kUnitsPerAuc);
  ++count_;
}

double MeanAuc::Value() const {
  return static_cast<double>(sum_) / kUnitsPerAuc / static_cast<double>(count_);
}

void StepRecorder::Finish(absl::FunctionRef<void()> write) {
  const MutexLock lock(mutex_);
  write();
  ++done_;
  if (progress_) progress_(done_, steps_);
}

absl::Status ForEachQuery(const EvaluationPlan& plan, const Progress& progress, Job& job,
                          absl::FunctionRef<absl::Status(size_t, Record, Job&)> score) {
  StepRecorder recorder(progress, plan.queries.size());
  const auto record = [&](absl::FunctionRef<void()> write) { recorder.Finish(write); };
  return job.ParallelFor(plan.queries.size(),
                         [&](size_t query, Job& worker) { return score(query, record, worker); });
}

}  // namespace warpkin::core
