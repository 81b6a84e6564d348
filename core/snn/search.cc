#include "core/snn/search.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "core/base/yielding.h"
#include "core/snn/primary.h"

namespace warpkin::core {
namespace {

// Drops the overlaps that cannot be among the best `k`, whatever their primary distances.
void KeepContenders(size_t k, std::vector<Overlap>& overlaps) {
  if (overlaps.size() <= k) return;
  const auto kth = overlaps.begin() + static_cast<ptrdiff_t>(k) - 1;
  std::ranges::nth_element(overlaps, kth, std::greater(), &Overlap::shared);
  const uint32_t least = kth->shared;
  std::erase_if(overlaps, [&](const Overlap& overlap) { return overlap.shared < least; });
}

bool SnnHitLess(const SnnHit& a, const SnnHit& b) {
  if (a.shared != b.shared) return a.shared > b.shared;
  return HitLess({.series = a.series, .distance = a.primary_distance},
                 {.series = b.series, .distance = b.primary_distance});
}

// `self` is the query's node, if it has one.
absl::Status AnswerQuery(const Graph& graph, const Snn& snn, const Query& query,
                         std::optional<NodeId> self, std::span<const Neighbor> neighbors,
                         const SearchOptions& options, SnnAnswer& answer, Job& job) {
  WK_ASSIGN_OR_RETURN(std::vector<Overlap> overlaps, FindOverlaps(graph, neighbors, snn.s, job));
  size_t least = 1;
  while (least <= snn.s && snn.DistanceFor(least) > options.max_distance) ++least;
  if (!options.filter.MatchesEverything()) {
    for (Overlap& overlap : overlaps) {
      WK_RETURN_IF_ERROR(job.Poll());
      if (!options.filter.Matches(graph.series(overlap.node))) overlap.shared = 0;
    }
  }
  std::erase_if(overlaps, [&](const Overlap& overlap) {
    return overlap.shared < least || overlap.node == self;
  });
  WK_ASSIGN_OR_RETURN(answer.hits, RankOverlaps(graph, query, neighbors, std::move(overlaps),
                                                options.k, answer.stats, job));
  for (SnnHit& hit : answer.hits) hit.distance = snn.DistanceFor(hit.shared);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<SnnHit>> RankOverlaps(const Graph& graph, const Query& query,
                                                 std::span<const Neighbor> neighbors,
                                                 std::vector<Overlap> overlaps, size_t k,
                                                 SearchStats& stats, Job& job) {
  KeepContenders(k, overlaps);
  std::vector<SnnHit> hits;
  if (overlaps.empty()) return hits;
  absl::flat_hash_map<NodeId, double> known(neighbors.size());
  for (const Neighbor& neighbor : neighbors) known.emplace(neighbor.node, neighbor.distance);

  // A series in the query's list is nearer than any outside it, so it wins a tie in the count.
  const uint32_t least = std::ranges::min(overlaps, {}, &Overlap::shared).shared;
  const auto may_lose = [&](const Overlap& overlap) {
    return overlap.shared == least && !known.contains(overlap.node);
  };
  if (overlaps.size() - static_cast<size_t>(std::ranges::count_if(overlaps, may_lose)) >= k) {
    std::erase_if(overlaps, may_lose);
  }

  std::vector<NodeId> unknown;
  for (const Overlap& overlap : overlaps) {
    if (!known.contains(overlap.node)) unknown.push_back(overlap.node);
  }
  WK_ASSIGN_OR_RETURN(const std::vector<double> measured,
                      PrimaryDistances(graph, {&query, 1}, unknown, stats, job));
  auto next_measured = measured.begin();
  hits.reserve(overlaps.size());
  for (const Overlap& overlap : overlaps) {
    SnnHit& hit = hits.emplace_back();
    hit.series = &graph.series(overlap.node);
    hit.shared = overlap.shared;
    if (const auto listed = known.find(overlap.node); listed != known.end()) {
      hit.primary_distance = listed->second;
    } else {
      hit.primary_distance = *next_measured;
      ++next_measured;
    }
  }
  WK_RETURN_IF_ERROR(Sort(std::span(hits), SnnHitLess, job));
  hits.resize(std::min(k, hits.size()));
  hits.shrink_to_fit();
  return hits;
}

absl::StatusOr<std::vector<SnnAnswer>> SnnSearch(const Graph& graph, const Snn& snn,
                                                 std::span<const Query> queries,
                                                 const SearchOptions& options, Job& job) {
  WK_RETURN_IF_ERROR(ValidateOptions(options));
  WK_RETURN_IF_ERROR(graph.CheckServes(options.comparison, snn.s));
  std::vector<Query> outside;
  std::vector<size_t> outside_place(queries.size());
  for (size_t i = 0; i < queries.size(); ++i) {
    outside_place[i] = outside.size();
    if (queries[i].left_out == nullptr) outside.push_back(queries[i]);
  }
  WK_ASSIGN_OR_RETURN(
      const std::vector<Answer> searched,
      Neighborhoods(graph.snapshot(), options.comparison, snn.s, outside, job, options.pruning));

  std::vector<SnnAnswer> answers(queries.size());
  WK_RETURN_IF_ERROR(job.ParallelFor(queries.size(), [&](size_t i, Job& worker) {
    const Stopwatch stopwatch;
    SnnAnswer& answer = answers[i];
    std::vector<Neighbor> found;
    std::span<const Neighbor> neighbors;
    std::optional<NodeId> self;
    if (const Series* stored = queries[i].left_out; stored != nullptr) {
      self = graph.NodeOf(*stored);
      neighbors = graph.neighbors(*self);
    } else {
      const Answer& primary = searched[outside_place[i]];
      answer = {.stats = primary.stats, .resampled = primary.resampled, .seconds = primary.seconds};
      for (const Hit& hit : primary.hits) {
        found.push_back({.node = graph.NodeOf(*hit.series), .distance = hit.distance});
      }
      neighbors = found;
    }
    absl::Status status =
        AnswerQuery(graph, snn, queries[i], self, neighbors, options, answer, worker);
    answer.seconds += stopwatch.Seconds();
    return status;
  }));
  return answers;
}

absl::StatusOr<std::vector<SnnAnswer>> SnnSearchShard(
    const Graph& graph, const Snn& snn, std::span<const Query> queries,
    std::span<const std::vector<Neighbor>> neighborhoods, const SearchOptions& options, Job& job) {
  WK_RETURN_IF_ERROR(graph.CheckServes(options.comparison, snn.s));
  std::vector<SnnAnswer> answers(queries.size());
  WK_RETURN_IF_ERROR(job.ParallelFor(queries.size(), [&](size_t i, Job& worker) {
    const Stopwatch stopwatch;
    const Series* stored = queries[i].left_out;
    const std::optional<NodeId> self = stored != nullptr ? graph.Find(stored->id) : std::nullopt;
    absl::Status status =
        AnswerQuery(graph, snn, queries[i], self, neighborhoods[i], options, answers[i], worker);
    answers[i].seconds = stopwatch.Seconds();
    return status;
  }));
  return answers;
}

}  // namespace warpkin::core
