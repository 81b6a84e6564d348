#include "core/snn/overlap.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "common/status_macros.h"

namespace warpkin::core {
namespace {

// Clearing this many counters costs about as much as one look-up in a hash table.
constexpr size_t kCountersPerLookup = 64;
constexpr size_t kEntriesPerPoll = 1 << 16;

template <class Counts>
absl::StatusOr<std::vector<Overlap>> Count(const Graph& graph, std::span<const Neighbor> members,
                                           size_t s, Counts counts, Job& job) {
  std::vector<Overlap> overlaps;
  size_t unpolled = 0;
  for (const Neighbor& member : members) {
    const std::span<const ReverseNeighbor> reverse_neighbors = graph.reverse_neighbors(member.node);
    for (const ReverseNeighbor& reverse : reverse_neighbors) {
      if (reverse.rank >= s) continue;
      uint32_t& count = counts[reverse.node];
      if (count == 0) overlaps.push_back({.node = reverse.node});
      ++count;
    }
    unpolled += reverse_neighbors.size();
    if (unpolled > kEntriesPerPoll) {
      unpolled = 0;
      WK_RETURN_IF_ERROR(job.Poll());
    }
  }
  for (Overlap& overlap : overlaps) overlap.shared = counts[overlap.node];
  return overlaps;
}

}  // namespace

absl::StatusOr<std::vector<Overlap>> FindOverlaps(const Graph& graph,
                                                  std::span<const Neighbor> neighbors, size_t s,
                                                  Job& job) {
  const std::span<const Neighbor> members = neighbors.first(std::min(s, neighbors.size()));
  if (graph.node_limit() / kCountersPerLookup < s * s) {
    return Count(graph, members, s, std::vector<uint32_t>(graph.node_limit()), job);
  }
  return Count(graph, members, s, absl::flat_hash_map<NodeId, uint32_t>(), job);
}

}  // namespace warpkin::core
