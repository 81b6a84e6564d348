#include "core/subsequence/watcher.h"

#include <algorithm>
#include <memory>
#include <string>
#include <tuple>
#include <utility>

#include "common/status_macros.h"
#include "core/base/workspace_pool.h"
#include "core/kernel/sliding.h"
#include "core/knn/search.h"

namespace warpkin::core {
namespace {

// Indexing a subsequence takes about as long as starting this many scans of a recording.
constexpr int64_t kScansWorthARow = 2;
// Starting a pattern's search of an index takes about as long as starting this many.
constexpr size_t kScansWorthASearch = 8;
// An index of this many values stays in a CPU's cache.
constexpr size_t kValuesAnIndex = size_t{1} << 18U;
// Waking another thread pays for about this many pairs of a pattern and a start.
constexpr int64_t kPairsWorthAThread = int64_t{1} << 18U;

size_t PatternsInTask(std::span<const Leg> legs) {
  constexpr int64_t kStartsWorthAScan = 256;
  int64_t starts = 1;
  for (const Leg& leg : legs) starts += kStartsWorthAScan + leg.until - leg.track->passed;
  return std::max<int64_t>(1, kPairsWorthAThread / starts);
}

// Only a scan gives a flat pattern's distances without rounding, so it takes no other route.
bool IsFlat(const PreparedPattern& pattern) {
  return std::ranges::all_of(pattern.values.data, [](double value) { return value == 0; });
}

// A subsequence, copied so that it can be indexed as a series.
struct Excerpt : Series {
  int leg = 0;
  int64_t start = 0;
};

// Indexes subsequences of one length from many recordings, and searches them for all patterns of
// that length. So each is normalised and summarised once.
class ExcerptSearch {
 public:
  // Appends what it finds for pattern i to found[i].
  ExcerptSearch(std::span<const WatchPattern> patterns, std::span<const int> indices,
                const SearchOptions& options, Normalize normalize,
                std::span<std::vector<LegMatch>> found)
      : indices_(indices),
        options_(options),
        empty_({.comparison = options.comparison, .normalize = normalize}),
        found_(found) {
    for (const int index : indices) queries_.push_back({.values = patterns[index].values.view()});
  }

  // Passes over a subsequence with a gap.
  absl::Status Add(const Recording& recording, int leg, int64_t start, Job& job) {
    auto excerpt = std::make_shared<Excerpt>();
    excerpt->values = recording.Read(start, queries_[0].values.length());
    const size_t size = excerpt->values.data.size();
    if (FirstNaN(excerpt->values.data) < size) return absl::OkStatus();
    excerpt->id = std::to_string(excerpts_.size());
    excerpt->leg = leg;
    excerpt->start = start;
    excerpts_.push_back(std::move(excerpt));
    return excerpts_.size() * size < kValuesAnIndex ? absl::OkStatus() : Flush(job);
  }

  absl::Status Flush(Job& job) {
    if (excerpts_.empty()) return absl::OkStatus();
    WK_ASSIGN_OR_RETURN(const Snapshot index, empty_.With(std::exchange(excerpts_, {}), job));
    WK_ASSIGN_OR_RETURN(const std::vector<Answer> answers, Search(index, queries_, options_, job));
    for (size_t i = 0; i < answers.size(); ++i) {
      stats_ += answers[i].stats;
      for (const Hit& hit : answers[i].hits) {
        const auto& excerpt = static_cast<const Excerpt&>(*hit.series);
        found_[indices_[i]].push_back(
            {.leg = excerpt.leg, .match = {.start = excerpt.start, .distance = hit.distance}});
      }
    }
    return absl::OkStatus();
  }

  const SearchStats& stats() const { return stats_; }

 private:
  const std::span<const int> indices_;
  const SearchOptions& options_;
  const Snapshot empty_;
  const std::span<std::vector<LegMatch>> found_;
  std::vector<Query> queries_;
  std::vector<SeriesPtr> excerpts_;
  SearchStats stats_;
};

}  // namespace

Watcher::Watcher(std::vector<WatchPattern> patterns, const SearchOptions& options, Spacing spacing,
                 Normalize normalize)
    : patterns_(std::move(patterns)),
      options_{.comparison = options.comparison,
               .k = SearchOptions::kEverything,
               .max_distance = options.max_distance,
               .pruning = options.pruning},
      spacing_(spacing),
      normalize_(normalize) {
  for (int index = 0; index < std::ssize(patterns_); ++index) {
    const WatchPattern& pattern = patterns_[index];
    const int length = pattern.values.length();
    prepared_.push_back({.index = index,
                         .values = Prepare(pattern.values.view(), length, normalize),
                         .spacing = spacing.PointsFor(length),
                         .source_incarnation = pattern.source_incarnation,
                         .source_start = pattern.source_start});
    if (!IsFlat(prepared_.back())) by_length_[length].push_back(index);
  }
}

// A scan costs little for each start, but is started for each pattern and recording. An index costs
// much for each start, but serves all patterns of a length.
Watcher::Routes Watcher::Route(std::span<const Leg> legs) const {
  Routes routes;
  for (int leg = 0; leg < std::ssize(legs); ++leg) {
    const int64_t rows = (legs[leg].until - legs[leg].track->passed) * std::ssize(by_length_);
    const bool few = rows * kScansWorthARow <= std::ssize(patterns_);
    (few ? routes.indexed : routes.scanned).push_back(leg);
    routes.all.push_back(leg);
  }
  if (routes.indexed.size() < kScansWorthASearch) {
    routes.scanned = routes.all;
    routes.indexed.clear();
  }
  return routes;
}

// For each pattern, all subsequences of the `indexed` legs within the limit, in no order.
absl::StatusOr<Watcher::ByPattern> Watcher::SearchIndexed(std::span<const Leg> legs,
                                                          std::span<const int> indexed,
                                                          SearchStats& stats, Job& job) const {
  ByPattern found(patterns_.size());
  if (indexed.empty()) return found;
  for (const auto& [length, indices] : by_length_) {
    ExcerptSearch search(patterns_, indices, options_, normalize_, found);
    for (const int leg : indexed) {
      const PositionRange starts = StartsOf(legs[leg], length);
      for (int64_t start = starts.start; start < starts.end; ++start) {
        WK_RETURN_IF_ERROR(search.Add(*legs[leg].recording, leg, start, job));
      }
    }
    WK_RETURN_IF_ERROR(search.Flush(job));
    stats += search.stats();
  }
  return found;
}

absl::StatusOr<std::vector<LegMatch>> Watcher::Advance(std::span<const Leg> legs,
                                                       SearchStats& stats, Job& job) const {
  const Routes routes = Route(legs);
  WK_ASSIGN_OR_RETURN(ByPattern found, SearchIndexed(legs, routes.indexed, stats, job));
  ByPattern held(patterns_.size());
  for (int leg = 0; leg < std::ssize(legs); ++leg) {
    for (const WatchMatch& match : legs[leg].track->held) {
      held[match.pattern].push_back({.leg = leg, .match = match});
    }
  }

  std::vector<MatchHolder::Outcome> outcomes(patterns_.size());
  std::vector<SearchStats> scan_stats(patterns_.size());
  WorkspacePool<std::unique_ptr<SubsequenceScan>> scans;
  const auto advance = [&](size_t i, Job& worker) {
    MatchHolder holder(legs, prepared_[i], options_, normalize_, held[i]);
    std::ranges::sort(found[i], {}, [](const LegMatch& one) { return one.match.start; });
    for (const auto& [leg, match] : found[i]) holder.Offer(leg, match.start, match.distance);
    const std::vector<int>& scanned = IsFlat(prepared_[i]) ? routes.all : routes.scanned;
    if (!scanned.empty()) {
      WK_RETURN_IF_ERROR(holder.Scan(scanned, *scans.Borrow(), scan_stats[i], worker));
    }
    outcomes[i] = std::move(holder).Finish();
    return worker.Poll();
  };
  const size_t in_task = PatternsInTask(legs);
  const auto advance_some = [&](size_t task, Job& worker) {
    const size_t end = std::min(patterns_.size(), (task + 1) * in_task);
    for (size_t i = task * in_task; i < end; ++i) WK_RETURN_IF_ERROR(advance(i, worker));
    return absl::OkStatus();
  };
  WK_RETURN_IF_ERROR(job.ParallelFor((patterns_.size() + in_task - 1) / in_task, advance_some));

  for (const Leg& leg : legs) {
    leg.track->passed = leg.until;
    leg.track->held.clear();
  }
  std::vector<LegMatch> reports;
  for (size_t i = 0; i < outcomes.size(); ++i) {
    stats += scan_stats[i];
    for (const auto& [leg, match] : outcomes[i].held) legs[leg].track->held.push_back(match);
    reports.insert(reports.end(), outcomes[i].reported.begin(), outcomes[i].reported.end());
  }
  std::ranges::sort(reports, {}, [this](const LegMatch& one) {
    return std::tuple(one.leg, DueAt(one.match), one.match.pattern);
  });
  return reports;
}

}  // namespace warpkin::core
