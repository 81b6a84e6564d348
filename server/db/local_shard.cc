// The local shard's searches among series.
#include "server/db/local_shard.h"

#include <algorithm>

#include "common/status_macros.h"
#include "core/knn/search.h"
#include "core/snn/search.h"

namespace warpkin::server::db {
namespace {

Neighbor NeighborOf(const core::Hit& hit) {
  return {hit.series->id, hit.series->label, hit.distance};
}

Neighbor NeighborOf(const core::SnnHit& hit) {
  return {hit.series->id, hit.series->label, hit.distance, hit.shared, hit.primary_distance};
}

template <class EngineAnswer>
absl::StatusOr<std::vector<Answer>> WithOwnIds(const std::vector<EngineAnswer>& found,
                                               core::Job& job) {
  constexpr size_t kCopiesBetweenPolls = 4'096;
  std::vector<Answer> answers;
  answers.reserve(found.size());
  size_t copies = 0;
  for (const EngineAnswer& one : found) {
    answers.push_back({{}, one.stats, one.resampled, one.seconds});
    std::vector<Neighbor>& neighbors = answers.back().neighbors;
    neighbors.reserve(one.hits.size());
    for (const auto& hit : one.hits) {
      neighbors.push_back(NeighborOf(hit));
      ++copies;
      if (copies % kCopiesBetweenPolls == 0) WK_RETURN_IF_ERROR(job.Poll());
    }
  }
  return answers;
}

void TallyNearest(Queries queries, std::span<const core::Answer> found, core::ErrorTally& tally) {
  for (size_t i = 0; i < queries.size(); ++i) {
    if (queries[i].label.empty() || found[i].hits.empty()) continue;
    if (found[i].hits.front().series->label.empty()) continue;
    tally.Add(core::OutcomeOfNearest(found[i], queries[i].label));
  }
}

}  // namespace

core::Query ForEngine(const Query& query) { return {query.values.view, query.stored.get()}; }

std::vector<core::Query> ForEngine(Queries queries) {
  std::vector<core::Query> borrowed;
  borrowed.reserve(queries.size());
  for (const Query& query : queries) borrowed.push_back(ForEngine(query));
  return borrowed;
}

bool AnyLabelled(Queries queries) {
  return std::ranges::any_of(queries, [](const Query& query) { return !query.label.empty(); });
}

absl::StatusOr<std::vector<Answer>> LocalShard::Search(Queries queries,
                                                       const core::SearchOptions& options,
                                                       core::ErrorTally& tally) {
  if (AnyLabelled(queries) && !options.count_ties) {
    core::SearchOptions with_ties = options;
    with_ties.count_ties = true;
    return Search(queries, with_ties, tally);
  }
  return context_.Compute([&](core::Job& job) -> absl::StatusOr<std::vector<Answer>> {
    WK_ASSIGN_OR_RETURN(const auto found,
                        core::Search(snapshot(), ForEngine(queries), options, job));
    TallyNearest(queries, found, tally);
    return WithOwnIds(found, job);
  });
}

absl::StatusOr<std::vector<core::Classification>> LocalShard::Classify(
    Queries queries, const core::SearchOptions& options, core::Weights weights,
    core::ErrorTally& tally) {
  return context_.Compute([&](core::Job& job) {
    const std::vector<core::Query> asked = ForEngine(queries);
    if (!AnyLabelled(queries)) return core::Classify(snapshot(), asked, options, weights, job);
    std::vector<std::string_view> labels;
    for (const Query& query : queries) labels.push_back(query.label);
    return core::ClassifyAndTally(snapshot(), asked, labels, options, weights, tally, job);
  });
}

absl::StatusOr<ReadyGraph> LocalShard::ObtainGraph(const core::Comparison& comparison, size_t s,
                                                   const ProgressWriter& progress) {
  core::GraphCache& graphs = collection_->Graphs();
  core::ObtainedGraph obtained{graphs.FindReady(snapshot(), comparison, s)};
  if (!obtained.graph) {
    const auto obtain = [&](const core::Progress& advance, core::Job& job) {
      return graphs.Obtain(snapshot(), comparison, s, advance, job);
    };
    WK_ASSIGN_OR_RETURN(obtained, context_.RunWithProgress("graph", progress, obtain));
  }
  graph_ = std::move(obtained.graph);
  const size_t size = snapshot().size();
  const size_t bytes = core::Graph::MemoryBytes(size, graph_->s());
  return ReadyGraph{{comparison, graph_->s(), size, bytes}, obtained.stats};
}

absl::StatusOr<std::vector<Answer>> LocalShard::SnnSearch(const core::Snn& snn, Queries queries,
                                                          const core::SearchOptions& options) {
  return context_.Compute([&](core::Job& job) -> absl::StatusOr<std::vector<Answer>> {
    WK_ASSIGN_OR_RETURN(const auto found,
                        core::SnnSearch(graph(), snn, ForEngine(queries), options, job));
    return WithOwnIds(found, job);
  });
}

absl::StatusOr<std::vector<core::Classification>> LocalShard::SnnClassify(
    const core::Snn& snn, Queries queries, const core::SearchOptions& options,
    core::Weights weights) {
  return context_.Compute([&](core::Job& job) {
    return core::SnnClassify(graph(), snn, ForEngine(queries), options, weights, job);
  });
}

}  // namespace warpkin::server::db
