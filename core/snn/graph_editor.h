#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/snn/graph.h"

namespace warpkin::core {

// Turns a copy of a graph into the graph of another snapshot. Call the steps in the order given.
class GraphEditor {
 public:
  struct Changes {
    std::vector<const Series*> removed;
    std::vector<const Series*> added;
  };

  // `whole` is null unless `next` is a shard.
  GraphEditor(Graph graph, const Snapshot& next, const WholeCollection* whole, SearchStats& stats,
              Job& job);

  // Hands the node of each removed series to an added one with the same id and values, if there is
  // one. No list changes by that. Returns the other changes.
  absl::StatusOr<Changes> Relabel(const Snapshot::Changes& changes);

  // Returns the remaining nodes that lost a neighbour; their lists must be searched again.
  absl::StatusOr<std::vector<NodeId>> Remove(std::span<const Series* const> removed,
                                             std::span<const std::string> removed_elsewhere);

  // Returns the new nodes, whose lists must be searched.
  absl::StatusOr<std::vector<NodeId>> Add(std::span<const Series* const> added);

  // Puts new series, of any shard, into each list that they belong in and that will not be
  // searched.
  absl::Status OfferToOthers(std::span<const Series* const> added);

  absl::Status SearchLists(std::span<const NodeId> nodes, const Progress& progress);

  // Brings the reverse lists up to date.
  absl::StatusOr<GraphPtr> Finish() &&;

 private:
  NodeId NewNode();
  // Makes a stand-in for a series of another shard that has none yet.
  NodeId NodeFor(const Series& series);

  // The list of `node`, to be changed. Finish relinks every list that passed through here.
  std::vector<Neighbor>& EditList(NodeId node);
  void Bind(NodeId node, const Series& series);
  NodeId Unbind(const Series& series);
  void Offer(NodeId owner, const Neighbor& candidate);

  Graph graph_;
  const WholeCollection* whole_;
  SearchStats& stats_;
  Job& job_;
  std::vector<NodeId> edited_;
  std::vector<bool> is_edited_;
  std::vector<bool> is_unlinked_;  // Whether a node was in a list before that was edited.
  std::vector<NodeId> unlinked_;
  std::vector<NodeId> removed_;
};

}  // namespace warpkin::core
