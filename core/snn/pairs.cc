#include "core/snn/pairs.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <iterator>

#include "absl/container/flat_hash_map.h"
#include "common/status_macros.h"
#include "core/base/yielding.h"
#include "core/snn/primary.h"

namespace warpkin::core {

absl::StatusOr<std::vector<Members>> MembersOf(const Corpus& corpus, const Comparison& comparison,
                                               size_t s, std::span<const Query> queries,
                                               const Graph* graph, SearchStats& stats, Job& job) {
  std::vector<Members> members(queries.size());
  std::vector<Query> to_search;
  std::vector<std::pair<size_t, size_t>> answered_by;
  absl::flat_hash_map<const Series*, size_t> searched;
  for (size_t i = 0; i < queries.size(); ++i) {
    WK_RETURN_IF_ERROR(job.Poll());
    const Series* stored = queries[i].left_out;
    if (stored != nullptr && graph != nullptr) {
      for (const Neighbor& neighbor : graph->neighbors(graph->NodeOf(*stored)).first(s)) {
        members[i].push_back(&graph->series(neighbor.node));
      }
      continue;
    }
    const size_t next = to_search.size();
    size_t place = next;
    if (stored != nullptr) {
      const auto [entry, is_new] = searched.emplace(stored, next);
      place = entry->second;
    }
    if (place == next) to_search.push_back(queries[i]);
    answered_by.emplace_back(i, place);
  }
  WK_ASSIGN_OR_RETURN(const auto answers, Neighborhoods(corpus, comparison, s, to_search, job));
  for (const Answer& answer : answers) stats += answer.stats;
  for (const auto& [query, place] : answered_by) {
    WK_RETURN_IF_ERROR(job.Poll());
    for (const Hit& hit : answers[place].hits) members[query].push_back(hit.series);
  }
  return members;
}

absl::StatusOr<SnnPair> SnnDistance(const Corpus& corpus, const Comparison& comparison,
                                    const Snn& snn, const Query& a, const Query& b, Job& job) {
  WK_RETURN_IF_ERROR(ValidateNeighborhoodSize(snn.s, corpus.size));
  WK_ASSIGN_OR_RETURN(const auto answers,
                      Neighborhoods(corpus, comparison, snn.s, std::array{a, b}, job));
  const auto by_id = [](const Series* x, const Series* y) { return IdLess(x->id, y->id); };
  SnnPair pair;
  std::array<Members, 2> sides;
  for (size_t i = 0; i < sides.size(); ++i) {
    for (const Hit& hit : answers[i].hits) sides[i].push_back(hit.series);
    WK_RETURN_IF_ERROR(Sort(std::span(sides[i]), by_id, job));
    pair.stats += answers[i].stats;
    pair.resampled |= answers[i].resampled;
  }
  std::ranges::set_intersection(sides[0], sides[1], std::back_inserter(pair.shared), by_id);
  pair.distance = snn.DistanceFor(pair.shared.size());
  return pair;
}

absl::StatusOr<SnnBlock> SnnMatrix(const Snapshot& snapshot, const Comparison& comparison,
                                   const Snn& snn, std::span<const Query> rows,
                                   std::span<const Query> columns, const Graph* graph, Job& job) {
  WK_RETURN_IF_ERROR(graph == nullptr ? ValidateNeighborhoodSize(snn.s, snapshot.size())
                                      : graph->CheckServes(comparison, snn.s));
  std::vector<Query> queries(rows.begin(), rows.end());
  queries.insert(queries.end(), columns.begin(), columns.end());
  SnnBlock block;
  WK_ASSIGN_OR_RETURN(const std::vector<Members> members,
                      MembersOf(snapshot, comparison, snn.s, queries, graph, block.stats, job));
  const std::span<const Members> both = members;
  WK_ASSIGN_OR_RETURN(block.distances,
                      SnnDistances(snn, both.first(rows.size()), both.last(columns.size()), job));
  return block;
}

absl::StatusOr<std::vector<double>> SnnDistances(const Snn& snn, std::span<const Members> rows,
                                                 std::span<const Members> columns, Job& job) {
  absl::flat_hash_map<const Series*, std::vector<uint32_t>> columns_holding;
  for (uint32_t column = 0; column < columns.size(); ++column) {
    WK_RETURN_IF_ERROR(job.Poll());
    for (const Series* member : columns[column]) {
      columns_holding[member].push_back(column);
    }
  }
  std::vector<double> distances(rows.size() * columns.size());
  WK_RETURN_IF_ERROR(job.ParallelFor(rows.size(), [&](size_t row, Job& worker) {
    std::vector<uint32_t> shared(columns.size());
    WK_RETURN_IF_ERROR(ForEachIndex(rows[row].size(), worker, [&](size_t i) {
      const auto holding = columns_holding.find(rows[row][i]);
      if (holding == columns_holding.end()) return;
      for (const uint32_t column : holding->second) ++shared[column];
    }));
    std::ranges::transform(shared, distances.data() + row * columns.size(),
                           [&](uint32_t count) { return snn.DistanceFor(count); });
    return absl::OkStatus();
  }));
  return distances;
}

}  // namespace warpkin::core
