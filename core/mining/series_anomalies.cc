#include <algorithm>
#include <queue>
#include <random>
#include <utility>

#include "common/status_macros.h"
#include "core/cascade/exact_runner.h"
#include "core/knn/search.h"
#include "core/mining/anomalies.h"
#include "core/mining/items.h"
#include "core/mining/progress_meter.h"

namespace warpkin::core {
namespace {

constexpr size_t kFirstSample = 256;
constexpr size_t kSampleGrowth = 8;
constexpr size_t kMostQueries = 4'096;
static_assert(kFirstSample > kMaxAnomalyNeighbor);

// A series' distance to its neighbour in a sample bounds that in the whole. So the series with the
// highest bound goes on to the next of some growing samples, until it has met the whole.
class SeriesAnomalySearch {
 public:
  SeriesAnomalySearch(std::span<const SeriesPtr> series, const AnomalyOptions& options,
                      const Snapshot& whole, const Filter& filter, Anomalies& result)
      : series_(series),
        options_(options),
        whole_(whole),
        filter_(filter),
        own_(!options.reference || options.reference->snapshot == nullptr),
        result_(result) {}

  absl::Status Run(std::vector<SeriesPtr> neighbors, Job& job) {
    ProgressMeter meter(options_.progress);
    const size_t whole_size = neighbors.size();
    WK_RETURN_IF_ERROR(DrawSamples(std::move(neighbors), job));
    sizes_.push_back(whole_size);
    std::vector<Entry> batch;
    for (size_t i = 0; i < series_.size(); ++i) {
      batch.push_back({.index = i});
      if (batch.size() < kMostQueries && i + 1 < series_.size()) continue;
      WK_RETURN_IF_ERROR(Advance(batch, job));
      batch.clear();
      meter.Report(i, series_.size(), 0, 0.8);
    }
    while (!queue_.empty() && result_.anomalies.size() < options_.k) {
      if (const Entry top = queue_.top(); top.level == sizes_.size()) {
        queue_.pop();
        result_.anomalies.push_back({.item = {.series = series_[top.index].get()},
                                     .neighbor = {.series = top.neighbor},
                                     .distance = top.bound});
        meter.Report(result_.anomalies.size(), std::min(options_.k, series_.size()), 0.8, 0.99);
        WK_RETURN_IF_ERROR(job.Poll());
      } else {
        WK_RETURN_IF_ERROR(AdvanceHighest(job));
      }
    }
    meter.Finish();
    return absl::OkStatus();
  }

 private:
  struct Entry {
    double bound = kNoThreshold;
    size_t index = 0;
    size_t level = 0;  // How many samples it has met, of which the whole is the last.
    const Series* neighbor = nullptr;

    bool operator<(const Entry& other) const {
      return bound != other.bound ? bound < other.bound : index > other.index;
    }
  };

  // Each sample holds the one before. They do not pay if many series are wanted.
  absl::Status DrawSamples(std::vector<SeriesPtr> neighbors, Job& job) {
    if (options_.k > series_.size() / 4) return absl::OkStatus();
    std::ranges::shuffle(neighbors, std::minstd_rand(neighbors.size()));
    for (size_t size = kFirstSample; size <= neighbors.size() / 4; size *= kSampleGrowth) {
      const std::span<const SeriesPtr> drawn = std::span(neighbors).first(size);
      WK_ASSIGN_OR_RETURN(Snapshot sample,
                          Snapshot(whole_.settings()).With({drawn.begin(), drawn.end()}, job));
      samples_.push_back(std::move(sample));
      sizes_.push_back(size);
    }
    return absl::OkStatus();
  }

  // Advances as many as make a few searches of the whole for each thread.
  absl::Status AdvanceHighest(Job& job) {
    std::vector<std::vector<Entry>> batches(sizes_.size());
    const size_t most = 4 * sizes_.back() * job.AvailableThreads();
    for (size_t work = 0; work < most && !queue_.empty() && queue_.top().level < sizes_.size();
         queue_.pop()) {
      batches[queue_.top().level].push_back(queue_.top());
      work += sizes_[queue_.top().level];
    }
    for (const std::vector<Entry>& batch : batches) {
      if (!batch.empty()) WK_RETURN_IF_ERROR(Advance(batch, job));
    }
    return absl::OkStatus();
  }

  // Searches the next sample for entries of one level, and queues those with enough neighbours.
  absl::Status Advance(std::span<const Entry> entries, Job& job) {
    const size_t level = entries.front().level;
    std::vector<Query> queries;
    for (const Entry& entry : entries) {
      const Series& series = *series_[entry.index];
      queries.push_back({.values = series.values.view(),
                         .left_out = own_ ? &series : nullptr,
                         .max_distance = entry.bound});
    }
    const bool whole = level == samples_.size();
    const SearchOptions search{.comparison = options_.comparison,
                               .k = options_.neighbor,
                               .filter = whole ? filter_ : Filter()};
    WK_ASSIGN_OR_RETURN(const std::vector<Answer> answers,
                        Search(whole ? whole_ : samples_[level], queries, search, job));
    for (size_t i = 0; i < entries.size(); ++i) {
      result_.stats += answers[i].stats;
      if (answers[i].hits.size() < options_.neighbor) continue;
      const Hit& hit = answers[i].hits.back();
      queue_.push({hit.distance, entries[i].index, level + 1, hit.series});
    }
    return absl::OkStatus();
  }

  const std::span<const SeriesPtr> series_;
  const AnomalyOptions& options_;
  const Snapshot& whole_;
  const Filter& filter_;
  const bool own_;  // Whether the neighbours are from the series' own collection.
  Anomalies& result_;
  std::vector<Snapshot> samples_;
  std::vector<size_t> sizes_;  // Of the samples and the whole.
  std::priority_queue<Entry> queue_;
};

const Snapshot& NeighborsOf(const Snapshot& snapshot, const AnomalyOptions& options) {
  const bool other = options.reference && options.reference->snapshot != nullptr;
  return other ? *options.reference->snapshot : snapshot;
}

}  // namespace

absl::StatusOr<Anomalies> FindAnomalies(const Snapshot& snapshot, const AnomalyOptions& options,
                                        Job& job) {
  const Snapshot& whole = NeighborsOf(snapshot, options);
  WK_RETURN_IF_ERROR(ValidateForSeries(options));
  if (options.reference && options.reference->recordings != nullptr) {
    return absl::InvalidArgumentError("the reference for series must be series, not recordings");
  }
  WK_RETURN_IF_ERROR(ValidateNeighbors(options, snapshot.settings(), whole.settings()));
  WK_ASSIGN_OR_RETURN(const std::vector<SeriesPtr> series,
                      SelectSeries(snapshot, options.filter, job));
  const Filter& filter = options.reference ? options.reference->filter : options.filter;
  WK_ASSIGN_OR_RETURN(std::vector<SeriesPtr> neighbors, SelectSeries(whole, filter, job));
  if (options.reference && neighbors.empty()) {
    return absl::FailedPreconditionError("the reference has no series");
  }
  const size_t neighbor_count = neighbors.size() - (options.reference || neighbors.empty() ? 0 : 1);
  Anomalies result{.items = series.size()};
  WK_RETURN_IF_ERROR(
      SeriesAnomalySearch(series, options, whole, filter, result).Run(std::move(neighbors), job));
  // Most series never meet most of their possible neighbours.
  const SearchStats seen = result.stats;
  CountUnseenPairs(series.size() * neighbor_count,
                   seen.cells_full / std::max<uint64_t>(seen.candidates, 1), result.stats);
  return result;
}

size_t AnomalyMemoryBytes(const Snapshot& snapshot, const AnomalyOptions& options,
                          int /*threads*/) {
  constexpr size_t kBytesPerSeries = 160;
  const Snapshot& whole = NeighborsOf(snapshot, options);
  // The samples share their series, and hold under a third of them.
  return (snapshot.size() + whole.size()) * kBytesPerSeries / 2 + whole.MemoryBytes() / 5 +
         std::min(snapshot.size(), kMostQueries) *
             (sizeof(Answer) + std::min(options.neighbor, kMaxAnomalyNeighbor) * sizeof(Hit));
}

}  // namespace warpkin::core
