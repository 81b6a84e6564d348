#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/scheduler.h"
#include "core/eval/evaluation_plan.h"
#include "core/eval/ties.h"

// Choosing the measure, its parameters, the window and the normalisation that classify best.
namespace warpkin::core {

struct ChooseOptions {
  ComparisonChoice fixed;         // What it sets is not chosen.
  std::vector<Measure> measures;  // Those to try if none is fixed. Empty for all.
  std::optional<Normalize> normalize;
};

// Settings that were tried, with their scores over the queries that they were asked.
struct ScoredSettings {
  Comparison comparison;
  Normalize normalize = Normalize::kZ;
  ErrorTally leave_one_out;
  double smoothed_error = 0;  // NaN if the score rests on ties.
};

// Tries each measure under each normalisation that makes a difference: first the values of each
// parameter in turn and then the windows, each time from the measure's best so far. Candidates take
// the queries in rounds, and stop once they are clearly worse than another. The best of each
// normalisation goes to the end.
//
// Returns all of them: by the number of queries, most first, and then by smoothed error. So the
// first is the choice. Among equals, the normalisation of `settings` and the cheaper setting come
// first. FAILED_PRECONDITION if every score rests on ties.
absl::StatusOr<std::vector<ScoredSettings>> ChooseSettings(const Settings& settings,
                                                           const EvaluationPlan& plan,
                                                           const ChooseOptions& options,
                                                           const Progress& progress, Job& job);

// About the most memory that it takes, besides one index of the labelled series.
size_t MemoryBytesToChoose(const EvaluationPlan& plan);

// That index, for a normalisation.
absl::StatusOr<Snapshot> IndexLabelled(Settings settings, Normalize normalize,
                                       const EvaluationPlan& plan, Job& job);

}  // namespace warpkin::core
