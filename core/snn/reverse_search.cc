#include "core/snn/reverse_search.h"

#include <algorithm>
#include <array>
#include <limits>
#include <memory>
#include <utility>

#include "common/status_macros.h"
#include "core/base/yielding.h"
#include "core/index/segment.h"
#include "core/knn/search_among.h"

namespace warpkin::core {
namespace {

constexpr double kLeftOut = -1;
// The share of the lists that lie in each tier or below it, for all tiers but the widest.
constexpr std::array kTierShares = {0.8, 0.97};
constexpr size_t kListsPerSample = 16;

double ReachOf(const Graph& graph, const Series& series) {
  const std::span<const Neighbor> list = graph.neighbors(graph.NodeOf(series));
  if (list.empty()) return kLeftOut;
  return list.size() == graph.s() ? list.back().distance : std::numeric_limits<double>::infinity();
}

}  // namespace

absl::StatusOr<ReverseSearch> ReverseSearch::Create(const Graph& graph, Job& job) {
  ReverseSearch search(graph);
  std::vector<double> sample;
  double widest = kLeftOut;
  for (const Snapshot::LiveSegment& entry : graph.snapshot().segments()) {
    std::vector<double>& reaches = search.reaches_.emplace_back(entry.segment->size(), kLeftOut);
    WK_RETURN_IF_ERROR(ForEachIndex(reaches.size(), job, [&](size_t index) {
      const auto row = static_cast<int>(index);
      if (entry.live->Contains(row)) reaches[row] = ReachOf(graph, *entry.segment->series(row));
      widest = std::max(widest, reaches[row]);
      if (index % kListsPerSample == 0 && reaches[row] != kLeftOut) sample.push_back(reaches[row]);
    }));
  }
  sample.push_back(widest);
  double above = kLeftOut;
  for (const double share : kTierShares) {
    const auto radius =
        sample.begin() + static_cast<ptrdiff_t>(share * static_cast<double>(sample.size()));
    std::ranges::nth_element(sample, radius);
    search.AddTier(std::exchange(above, *radius), *radius);
  }
  search.AddTier(above, widest);
  return search;
}

// Adds the lists that reach farther than `above`, up to `radius`.
void ReverseSearch::AddTier(double above, double radius) {
  Selection selection;
  for (size_t i = 0; i < reaches_.size(); ++i) {
    const Segment& segment = *graph_->snapshot().segments()[i].segment;
    const auto rows = std::make_shared<RowSet>(segment.size(), /*all=*/false);
    for (int row = 0; row < segment.size(); ++row) {
      if (reaches_[i][row] > above && reaches_[i][row] <= radius) rows->Insert(row);
    }
    selection.Add(segment, rows, rows->Count());
  }
  if (selection.count > 0) tiers_.push_back({.radius = radius, .selection = std::move(selection)});
}

absl::Status ReverseSearch::Run(std::span<const Query> queries,
                                absl::FunctionRef<void(size_t, Hit)> take, SearchStats& stats,
                                Job& job) const {
  for (Tier tier : tiers_) {
    tier.selection.limits = reaches_;
    const SearchOptions options{.comparison = graph_->comparison(),
                                .k = SearchOptions::kEverything,
                                .max_distance = tier.radius};
    WK_ASSIGN_OR_RETURN(
        const std::vector<Answer> answers,
        SearchAmong(graph_->snapshot(), std::move(tier.selection), queries, options, job));
    for (size_t query = 0; query < answers.size(); ++query) {
      const std::vector<Hit>& hits = answers[query].hits;
      stats += answers[query].stats;
      WK_RETURN_IF_ERROR(ForEachIndex(hits.size(), job, [&](size_t i) { take(query, hits[i]); }));
    }
  }
  return absl::OkStatus();
}

}  // namespace warpkin::core
