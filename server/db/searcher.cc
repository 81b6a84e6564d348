#include "server/db/searcher.h"

#include <algorithm>
#include <utility>

#include "core/base/slices.h"
#include "server/db/shard.h"
#include "server/db/votes.h"

namespace warpkin::server::db {
namespace {

size_t OwnedBytes(const Answer& answer) {
  size_t bytes = answer.neighbors.size() * sizeof(Neighbor);
  for (const Neighbor& neighbor : answer.neighbors) {
    bytes += neighbor.id.size() + neighbor.label.size();
  }
  return bytes;
}

size_t OwnedBytes(const core::Classification& result) {
  size_t bytes = result.votes.size() * sizeof(core::Vote);
  for (const core::Vote& vote : result.votes) bytes += vote.label.size();
  return bytes;
}

}  // namespace

Searcher::Searcher(const View& view, const SearchSpec& spec, ProgressWriter progress)
    : view_(view), spec_(spec), progress_(std::move(progress)), judge_(view) {}

template <class Result, class Compute>
absl::Status Searcher::ForEachResult(Queries queries, const Compute& compute, Take<Result> take) {
  constexpr size_t kBytesPerHit = 64;
  if (queries.empty()) return absl::OkStatus();
  WK_RETURN_IF_ERROR(PrepareSnn(queries));
  const Context& context = view_.context();
  size_t hits = std::min(spec_.options.k, view_.size());
  if (spec_.snn) hits += spec_.snn->s;
  const size_t query_bytes = hits * kBytesPerHit;
  return core::ForEachSlice(queries, context.ItemsAtOnce(query_bytes), [&](Queries slice) {
    const size_t reserved = slice.size() * query_bytes;
    WK_ASSIGN_OR_RETURN(MemoryBudget::Share scratch, context.Scratch(reserved));
    WK_ASSIGN_OR_RETURN(std::vector<Result> results, compute(slice));
    // Only now is it known how many results there are, and how long their ids and labels.
    size_t owned = 0;
    for (const Result& result : results) owned += OwnedBytes(result);
    if (owned > std::max(reserved, Context::kLeastCountedBytes)) scratch.Set(owned);
    results.front().stats += graph_stats_;
    graph_stats_ = {};
    view_.CountEach(results);
    for (size_t i = 0; i < slice.size(); ++i) WK_RETURN_IF_ERROR(take(slice[i], results[i]));
    return absl::OkStatus();
  });
}

absl::Status Searcher::Search(Queries queries, Take<Answer> take) {
  return ForEachResult(queries, [&](Queries slice) { return SearchSlice(slice); }, take);
}

absl::Status Searcher::Classify(Queries queries, core::Weights weights,
                                Take<core::Classification> take) {
  return ForEachResult(queries, [&](Queries slice) { return ClassifySlice(slice, weights); }, take);
}

absl::Status Searcher::CheckTies() const { return judge_.Check(spec_.options.comparison); }

absl::Status Searcher::PrepareSnn(Queries queries) {
  if (!spec_.snn) return absl::OkStatus();
  if (!has_graph_) {
    WK_ASSIGN_OR_RETURN(const ReadyGraph graph, view_.shard().ObtainGraph(spec_.options.comparison,
                                                                          spec_.snn->s, progress_));
    graph_stats_ = graph.stats;
    has_graph_ = true;
  }
  if (!AnyLabelled(queries)) return absl::OkStatus();
  return judge_.ExpectSnn(*spec_.snn, spec_.options, progress_);
}

absl::StatusOr<std::vector<Answer>> Searcher::SearchSlice(Queries slice) {
  if (!spec_.snn) return SearchAndTally(view_, slice, spec_.options, judge_.primary());
  WK_ASSIGN_OR_RETURN(std::vector<Answer> answers,
                      view_.shard().SnnSearch(*spec_.snn, slice, spec_.options));
  if (!AnyLabelled(slice)) return answers;
  std::vector<std::string_view> given(answers.size());
  for (size_t i = 0; i < answers.size(); ++i) {
    if (!answers[i].neighbors.empty()) given[i] = answers[i].neighbors.front().label;
  }
  core::SearchOptions nearest = spec_.options;
  nearest.k = 1;
  WK_RETURN_IF_ERROR(judge_.AddSnn(slice, given, nearest, core::Weights::kUniform));
  return answers;
}

absl::StatusOr<std::vector<core::Classification>> Searcher::ClassifySlice(Queries slice,
                                                                          core::Weights weights) {
  if (!spec_.snn) return db::Classify(view_, slice, spec_.options, weights, judge_.primary());
  WK_ASSIGN_OR_RETURN(std::vector<core::Classification> results,
                      SnnClassify(view_, *spec_.snn, slice, spec_.options, weights));
  if (!AnyLabelled(slice)) return results;
  std::vector<std::string_view> given(results.size());
  std::ranges::transform(results, given.begin(), &core::Classification::label);
  WK_RETURN_IF_ERROR(judge_.AddSnn(slice, given, spec_.options, weights));
  return results;
}

}  // namespace warpkin::server::db
