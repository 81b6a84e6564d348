#include "server/db/clustering.h"

#include <utility>

#include "common/status_macros.h"
#include "server/db/catalog.h"
#include "server/db/local_shard.h"

namespace warpkin::server::db {

absl::StatusOr<SeriesClusters> ClusterSeries(const View& view, const core::ClusterOptions& options,
                                             const ProgressWriter& writer) {
  Context& context = view.context();
  WK_RETURN_IF_ERROR(view.LoadWhole());
  LocalShard& whole = view.whole();
  WK_ASSIGN_OR_RETURN(core::ClusterPlan plan, context.Compute([&](core::Job& job) {
    return core::PlanClusters(whole.snapshot(), options, job);
  }));
  const bool own_graph = plan.nodes.size() < whole.snapshot().size();
  const auto threads = static_cast<size_t>(context.catalog().scheduler().threads());
  const size_t bytes = plan.MemoryBytes(threads) + (own_graph ? plan.GraphBytes() : 0);
  WK_ASSIGN_OR_RETURN(MemoryBudget::Share scratch, context.Scratch(bytes));
  context.WillFree(bytes);

  core::SearchStats graph_stats;
  core::GraphPtr graph;
  if (own_graph) {
    const auto build = [&](const core::Progress& progress, core::Job& job) {
      return core::BuildClusterGraph(plan, progress, graph_stats, job);
    };
    WK_ASSIGN_OR_RETURN(graph, context.RunWithProgress("graph", writer, build));
  } else {
    WK_ASSIGN_OR_RETURN(const ReadyGraph ready,
                        whole.ObtainGraph(options.comparison, plan.GraphSize(), writer));
    graph_stats = ready.stats;
  }
  const auto find = [&](const core::Progress& progress, core::Job& job) {
    return core::FindClusters(plan, own_graph ? *graph : whole.graph(), progress, job);
  };
  WK_ASSIGN_OR_RETURN(core::Clustering found, context.RunWithProgress("clusters", writer, find));
  found.stats += graph_stats;
  context.AddQueries(plan.series.size());
  return SeriesClusters{std::move(plan), std::move(found), std::move(scratch)};
}

}  // namespace warpkin::server::db
