#pragma once

#include <optional>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/eval/classify.h"
#include "server/db/tie_judge.h"
#include "server/db/view.h"

namespace warpkin::server::db {

// What all the queries of one caller ask for.
struct SearchSpec {
  core::SearchOptions options;
  std::optional<core::Snn> snn;

  DistanceSpec distance() const { return {options.comparison, snn}; }
};

// Answers any number of batches of queries among series, a slice at a time, so that the answers
// under way fit the memory budget.
class Searcher {
 public:
  // Takes a query and its result, which it may move from. An error ends the batch.
  template <class Result>
  using Take = absl::FunctionRef<absl::Status(const Query&, Result&)>;

  // Borrows `view` and `spec`. `progress` is told of a neighbour graph's build.
  Searcher(const View& view, const SearchSpec& spec, ProgressWriter progress);

  absl::Status Search(Queries queries, Take<Answer> take);
  absl::Status Classify(Queries queries, core::Weights weights, Take<core::Classification> take);

  // FAILED_PRECONDITION if the error rate of the labelled queries so far rests on ties.
  absl::Status CheckTies() const;

 private:
  // Obtains the graph and the control that `queries` need, if it has not yet.
  absl::Status PrepareSnn(Queries queries);

  template <class Result, class Compute>
  absl::Status ForEachResult(Queries queries, const Compute& compute, Take<Result> take);

  absl::StatusOr<std::vector<Answer>> SearchSlice(Queries slice);
  absl::StatusOr<std::vector<core::Classification>> ClassifySlice(Queries slice,
                                                                  core::Weights weights);

  const View& view_;
  const SearchSpec& spec_;
  const ProgressWriter progress_;
  TieJudge judge_;
  bool has_graph_ = false;
  core::SearchStats graph_stats_;  // The next result counts them as its own.
};

}  // namespace warpkin::server::db
