#include "core/eval/evaluation_plan.h"

#include <algorithm>
#include <limits>
#include <map>
#include <string_view>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "core/base/draw.h"
#include "core/base/yielding.h"
#include "core/eval/classify.h"
#include "core/measure/band.h"
#include "core/series/validate.h"

namespace warpkin::core {
namespace {

// The cells between a series of average length and each of some series, on all channels.
double CellsPerQuery(const Settings& settings, const Comparison& comparison,
                     const std::map<int, size_t>& count_by_length) {
  size_t series = 0;
  size_t points = 0;
  for (const auto& [length, count] : count_by_length) {
    series += count;
    points += count * static_cast<size_t>(length);
  }
  const auto average = static_cast<int>(points / series);
  double cells = 0;
  for (const auto& [own, count] : count_by_length) {
    // A lock-step measure has no band for unequal lengths; the evaluation itself refuses those.
    const uint64_t pair_cells = comparison.measure.takes_window()
                                    ? BandFor(comparison, average, own).Cells(average, own)
                                    : static_cast<uint64_t>(own);
    cells += static_cast<double>(pair_cells) * static_cast<double>(count);
  }
  return cells * settings.channels;
}

}  // namespace

absl::StatusOr<EvaluationPlan> PlanEvaluation(const Snapshot& snapshot,
                                              const Comparison& comparison, const Sample& sample,
                                              Job& job) {
  EvaluationPlan plan;
  WK_ASSIGN_OR_RETURN(plan.labelled,
                      snapshot.List(Labelled(), "", std::numeric_limits<size_t>::max(), job));
  absl::flat_hash_set<std::string_view> classes;
  std::map<int, size_t> count_by_length;
  WK_RETURN_IF_ERROR(ForEachIndex(plan.labelled.size(), job, [&](size_t i) {
    classes.insert(plan.labelled[i]->label);
    ++count_by_length[snapshot.settings().ComparedLength(plan.labelled[i]->values.length())];
  }));
  plan.class_count = classes.size();
  if (classes.size() < 2) {
    const std::string found = classes.empty()
                                  ? "no series has a label"
                                  : absl::StrCat("the only label is ", Quoted(*classes.begin()));
    return absl::FailedPreconditionError(
        absl::StrCat("evaluation needs labelled series of at least two classes, but ", found));
  }
  plan.queries = sample.size == 0 ? plan.labelled : Draw(plan.labelled, sample.size, sample.seed);
  const double affordable =
      kMaxEvaluationCells / CellsPerQuery(snapshot.settings(), comparison, count_by_length);
  if (static_cast<double>(plan.queries.size()) > affordable) {
    const std::string advice = affordable < 1
                                   ? "use a narrower window or shorter series"
                                   : absl::StrCat("ask for a sample of at most ",
                                                  static_cast<size_t>(affordable), " queries");
    return absl::ResourceExhaustedError(absl::StrCat(
        "comparing ", plan.queries.size(), " queries with ", plan.labelled.size(),
        " labelled series is above the limit of ", kMaxEvaluationCells, " matrix cells; ", advice));
  }
  return plan;
}

}  // namespace warpkin::core
