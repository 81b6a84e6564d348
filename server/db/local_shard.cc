// The local shard's searches among series.
#include "server/db/local_shard.h"

#include <algorithm>
#include <optional>

#include "common/status_macros.h"
#include "core/knn/search.h"
#include "core/snn/search.h"
#include "server/db/catalog.h"
#include "server/db/node.h"

namespace warpkin::server::db {
namespace {

Neighbor NeighborOf(const core::Hit& hit) {
  return {hit.series->id, hit.series->label, hit.distance};
}

Neighbor NeighborOf(const core::SnnHit& hit) {
  return {hit.series->id, hit.series->label, hit.distance, hit.shared, hit.primary_distance};
}

template <class EngineAnswer>
absl::StatusOr<std::vector<Answer>> Copy(const std::vector<EngineAnswer>& found, core::Job& job) {
  constexpr size_t kCopiesBetweenPolls = 4'096;
  std::vector<Answer> answers;
  answers.reserve(found.size());
  size_t copies = 0;
  for (const EngineAnswer& one : found) {
    answers.push_back({{}, one.stats, one.resampled, one.seconds});
    if constexpr (requires { one.ties_left_out; }) {
      for (const auto& [label, count] : one.ties_left_out)
        answers.back().ties_left_out.emplace(label, count);
    }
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

}  // namespace

core::Query ForEngine(const Query& query) {
  return {.values = query.values.view,
          .left_out = query.stored.get(),
          .max_distance = query.max_distance};
}

std::vector<core::Query> ForEngine(Queries queries) {
  std::vector<core::Query> borrowed;
  borrowed.reserve(queries.size());
  for (const Query& query : queries) borrowed.push_back(ForEngine(query));
  return borrowed;
}

absl::StatusOr<std::vector<Answer>> WithOwnIds(const std::vector<core::Answer>& found,
                                               core::Job& job) {
  return Copy(found, job);
}

absl::StatusOr<std::vector<Answer>> LocalShard::Search(Queries queries,
                                                       const core::SearchOptions& options) {
  return context_.Compute([&](core::Job& job) -> absl::StatusOr<std::vector<Answer>> {
    WK_ASSIGN_OR_RETURN(const auto found,
                        core::Search(snapshot(), ForEngine(queries), options, job));
    return Copy(found, job);
  });
}

absl::StatusOr<ReadyGraph> LocalShard::ObtainGraph(const core::Comparison& comparison, size_t s,
                                                   const ProgressWriter& progress) {
  core::GraphCache& graphs = collection_->Graphs();
  core::ObtainedGraph obtained{graphs.FindReady(snapshot(), comparison, s, whole_)};
  if (!obtained.graph) {
    const auto obtain = [&](const core::Progress& advance, core::Job& job) {
      return graphs.Obtain(snapshot(), comparison, s, advance, job, whole_);
    };
    WK_ASSIGN_OR_RETURN(obtained, context_.RunWithProgress("graph", progress, obtain));
  }
  graph_ = std::move(obtained.graph);
  return ReadyGraph{{comparison, graph_->s(), snapshot().size(), graph_->MemoryBytes()},
                    obtained.stats};
}

absl::Status LocalShard::KeepGraph(const core::Comparison& comparison, size_t s) {
  if (graph_ && graph_->CheckServes(comparison, s).ok()) return absl::OkStatus();
  return ObtainGraph(comparison, s, {}).status();
}

absl::StatusOr<core::ListTies> LocalShard::CountTies(const core::Comparison& comparison, size_t s) {
  WK_RETURN_IF_ERROR(KeepGraph(comparison, s));
  return context_.Compute([&](core::Job& job) { return core::ListTies::Count(graph(), s, job); });
}

absl::StatusOr<std::vector<Answer>> LocalShard::SnnSearch(const core::Snn& snn, Queries queries,
                                                          const core::SearchOptions& options) {
  WK_RETURN_IF_ERROR(KeepGraph(options.comparison, snn.s));
  const auto has_neighborhood = [](const Query& query) { return !query.neighborhood.empty(); };
  return context_.Compute([&](core::Job& job) -> absl::StatusOr<std::vector<Answer>> {
    if (whole_ || std::ranges::any_of(queries, has_neighborhood)) {
      return SnnSearchFromNeighborhoods(snn, queries, options, job);
    }
    WK_ASSIGN_OR_RETURN(const auto found,
                        core::SnnSearch(graph(), snn, ForEngine(queries), options, job));
    return Copy(found, job);
  });
}

absl::StatusOr<std::vector<Answer>> LocalShard::SnnSearchFromNeighborhoods(
    const core::Snn& snn, Queries queries, const core::SearchOptions& options,
    core::Job& job) const {
  std::vector<std::vector<core::Neighbor>> neighborhoods(queries.size());
  for (size_t i = 0; i < queries.size(); ++i) {
    for (const Neighbor& neighbor : queries[i].neighborhood) {
      WK_RETURN_IF_ERROR(job.Poll());
      const std::optional<core::NodeId> node = graph().Find(neighbor.id);
      if (node) neighborhoods[i].push_back({*node, neighbor.distance});
    }
  }
  WK_ASSIGN_OR_RETURN(const auto found, core::SnnSearchShard(graph(), snn, ForEngine(queries),
                                                             neighborhoods, options, job));
  return Copy(found, job);
}

absl::StatusOr<core::SeriesChanges> LocalShard::ChangesSince(const VersionId& other) {
  WK_ASSIGN_OR_RETURN(const Part before,
                      context_.catalog().node()->PartAt(context_, collection_->name(), other));
  if (before.version->kind() != CollectionKind::kSeries)
    return absl::AbortedError("the collection was made anew");
  return context_.Compute([&](core::Job& job) -> absl::StatusOr<core::SeriesChanges> {
    const core::Snapshot& earlier = before.version->series();
    WK_ASSIGN_OR_RETURN(const auto all, snapshot().ChangesSince(earlier, job));
    // A change of label or tags moves no series.
    const auto is_in = [](const core::Snapshot& snapshot, const core::Series& series) {
      const core::SeriesPtr same_id = snapshot.Find(series.id);
      return same_id && same_id->values.data == series.values.data;
    };
    core::SeriesChanges changes;
    size_t bytes = 0;
    for (const core::SeriesPtr& series : all.removed) {
      WK_RETURN_IF_ERROR(job.Poll());
      if (!is_in(snapshot(), *series)) changes.removed.push_back(series->id);
    }
    for (const core::SeriesPtr& series : all.added) {
      WK_RETURN_IF_ERROR(job.Poll());
      if (is_in(earlier, *series)) continue;
      changes.added.push_back(series);
      bytes += core::MemoryBytes(*series);
    }
    if (context_.ItemsAtOnce(bytes) == 1) return absl::AbortedError("too many series have changed");
    return changes;
  });
}

}  // namespace warpkin::server::db
