#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "core/eval/classify.h"
#include "core/eval/evaluate.h"

namespace warpkin::core {

// How often neighbours tie in the lists of labelled series. The counts of shards add up.
struct ListTies {
  static absl::StatusOr<ListTies> Count(const Graph& graph, size_t s, Job& job);

  ListTies& operator+=(const ListTies& other);

  size_t lists = 0;
  std::vector<size_t> at_rank;  // For each rank below s.
};

// The control experiment for an SNN score: the graph of the same series under random ids. Where
// distances tie, ids choose who is in a neighbourhood, and no formula gives their effect.
class SnnControl {
 public:
  // False if ties are too rare in the neighbourhoods to move a score.
  static bool IsNeeded(const ListTies& ties);

  static size_t MemoryBytes(const Snapshot& snapshot, size_t s);

  // The new ids depend on the values and labels alone. Only `voters` keep their labels. Borrows
  // the series of `original`.
  static absl::StatusOr<SnnControl> Build(const Snapshot& original, const Comparison& comparison,
                                          size_t s, const Filter& voters, const Progress& progress,
                                          Job& job);

  // The largest neighbourhood that it can judge.
  size_t s() const { return graph_->s(); }

  // Refuses an evaluation of the original graph at `s` that the control does not bear out.
  absl::Status Check(const Evaluation& evaluation, size_t s, const EvaluationPlan& plan,
                     Job& job) const;

  // Makes each score of a sweep NaN that the control does not bear out.
  absl::Status Withhold(Sweep& sweep, const EvaluationPlan& plan, Job& job) const;

  // SnnClassify, for queries that are meant for the original graph. Ignores the options' filter.
  absl::StatusOr<std::vector<Classification>> Classify(const Snn& snn,
                                                       std::span<const Query> queries,
                                                       SearchOptions options, Weights weights,
                                                       Job& job) const;

 private:
  absl::StatusOr<EvaluationPlan> Renamed(EvaluationPlan plan, Job& job) const;

  GraphPtr graph_;
  absl::flat_hash_map<const Series*, SeriesPtr> renamed_;
};

// Refuses SNN over a measure whose own leave-one-out error fails ErrorTally::Check.
absl::Status CheckPrimaryMeasure(const Graph& graph, const EvaluationPlan& plan, Job& job);

}  // namespace warpkin::core
