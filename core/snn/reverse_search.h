#pragma once

#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/index/selection.h"
#include "core/knn/search.h"
#include "core/snn/graph.h"

namespace warpkin::core {

// A reverse k-NN search: finds the series whose lists in a graph reach as far as a query.
//
// Bounds prune against the widest list that they serve. So the lists are searched in tiers, and the
// few widest do not weaken the bounds for the rest.
class ReverseSearch {
 public:
  // Borrows the graph, and notes how far its lists reach now. Series whose lists are empty are left
  // out.
  static absl::StatusOr<ReverseSearch> Create(const Graph& graph, Job& job);

  // Calls take(the query's index, hit) for each series that is no farther from a query than from
  // the last of its list, or whose list has room.
  absl::Status Run(std::span<const Query> queries, absl::FunctionRef<void(size_t, Hit)> take,
                   SearchStats& stats, Job& job) const;

 private:
  struct Tier {
    double radius = 0;
    Selection selection;
  };

  explicit ReverseSearch(const Graph& graph) : graph_(&graph) {}

  void AddTier(double above, double radius);

  const Graph* graph_;
  std::vector<std::vector<double>> reaches_;  // [segment][row]; negative if it is left out.
  std::vector<Tier> tiers_;
};

}  // namespace warpkin::core
