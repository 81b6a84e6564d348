#include "server/api/handlers/read_context.h"

#include <algorithm>
#include <cmath>

namespace warpkin::server::handlers {

absl::Status ReadContext::ObtainGraph(size_t s, const ProgressWriter& progress) {
  core::GraphCache& graphs = collection().Graphs();
  graph = {graphs.FindReady(snapshot(), comparison, s)};
  if (graph.graph) return absl::OkStatus();
  const auto obtain = [&](const core::Progress& advance, core::Job& job) {
    return graphs.Obtain(snapshot(), comparison, s, advance, job);
  };
  WK_ASSIGN_OR_RETURN(graph, call_.RunWithProgress("graph", progress, obtain));
  return absl::OkStatus();
}

absl::Status ReadContext::ObtainGraphIfSnn(const ProgressWriter& progress) {
  return snn ? ObtainGraph(snn->s, progress) : absl::OkStatus();
}

absl::Status ReadContext::Align(core::ValuesView a, core::ValuesView b, v1::Path& path) const {
  const auto [shorter, longer] =
      std::minmax({settings().ComparedLength(a.length()), settings().ComparedLength(b.length())});
  const int band = std::min(longer, 2 * comparison.window.RadiusFor(longer) + longer - shorter + 1);
  const auto rows = static_cast<size_t>(2 * std::sqrt(longer));
  WK_ASSIGN_OR_RETURN(const auto scratch, call_.Scratch(rows * band * sizeof(double)));
  WK_ASSIGN_OR_RETURN(const auto steps, call_.Compute([&](core::Job& job) {
    return core::Align(settings(), comparison, a, b, job);
  }));
  for (const core::PointPair& step : steps) {
    path.add_a(step.a);
    path.add_b(step.b);
  }
  return absl::OkStatus();
}

}  // namespace warpkin::server::handlers
