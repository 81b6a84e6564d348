#include <algorithm>
#include <functional>
#include <optional>
#include <queue>
#include <utility>

#include "common/status_macros.h"
#include "core/base/yielding.h"
#include "core/knn/search.h"
#include "core/mining/items.h"
#include "core/mining/motifs.h"
#include "core/mining/pair_pool.h"
#include "core/mining/progress_meter.h"

namespace warpkin::core {
namespace {

constexpr size_t kQueriesPerThread = 64;

// Each series asks the index for its nearest other within a falling threshold. The pairs are then
// taken best first, and a series whose neighbour is gone asks again. A key is an index in id order.
class SeriesMotifSearch {
 public:
  SeriesMotifSearch(const Snapshot& snapshot, std::span<const SeriesPtr> series,
                    const MotifOptions& options, Motifs& result)
      : snapshot_(snapshot),
        series_(series),
        options_(options),
        k_(std::min(options.k, series.size() / 2)),
        result_(result),
        search_{.comparison = options.comparison, .filter = options.filter},
        taken_(series.size()) {}

  absl::Status Run(Job& job) {
    ProgressMeter meter(options_.progress);
    const size_t threads = job.AvailableThreads();
    size_t batch = threads;
    for (Key first = 0; first < series_.size() && !done();) {
      const Key end = std::min<Key>(first + batch, series_.size());
      WK_RETURN_IF_ERROR(AskNearest(first, end, job));
      WK_RETURN_IF_ERROR(LowerThreshold(job));
      meter.Report(end, series_.size() + 1);
      first = end;
      batch = std::min(2 * batch, kQueriesPerThread * threads);
    }
    WK_RETURN_IF_ERROR(TakeBestFirst(job));
    WK_RETURN_IF_ERROR(AddOccurrences(job));
    meter.Finish();
    return absl::OkStatus();
  }

 private:
  // A series, and its pair with the nearest that was free at the time.
  struct Nearest {
    ItemPair pair;
    Key owner;

    Key other() const { return pair.a == owner ? pair.b : pair.a; }
    auto operator<=>(const Nearest&) const = default;
  };

  bool done() const { return result_.motifs.size() == k_; }

  Nearest NearestFrom(Key owner, const Hit& hit) const {
    const auto id = [](const SeriesPtr& series) { return std::string_view(series->id); };
    const Key other =
        std::ranges::lower_bound(series_, std::string_view(hit.series->id), IdLess, id) -
        series_.begin();
    return {.pair = ItemPair::Of(hit.distance, owner, other), .owner = owner};
  }

  absl::StatusOr<std::vector<Answer>> Ask(std::span<const Query> queries, size_t k, Job& job) {
    search_.k = k;
    WK_ASSIGN_OR_RETURN(std::vector<Answer> answers, Search(snapshot_, queries, search_, job));
    for (const Answer& answer : answers) result_.stats += answer.stats;
    return answers;
  }

  absl::StatusOr<std::optional<Nearest>> NearestFree(Key owner, Job& job) {
    const Query query = Query::Stored(*series_[owner]);
    for (size_t k = 4;; k *= 4) {
      WK_ASSIGN_OR_RETURN(const std::vector<Answer> answers, Ask({&query, 1}, k, job));
      for (const Hit& hit : answers[0].hits) {
        const Nearest nearest = NearestFrom(owner, hit);
        if (!taken_[nearest.other()]) return nearest;
      }
      if (answers[0].hits.size() < k) return std::nullopt;
    }
  }

  void Take(ItemPair pair) {
    taken_[pair.a] = true;
    taken_[pair.b] = true;
    result_.motifs.push_back({.a = {.series = series_[pair.a].get()},
                              .b = {.series = series_[pair.b].get()},
                              .distance = pair.distance});
  }

  // Pairs at a distance of 0 come first, in the order of their first series, so they are taken at
  // once. That ends a search among masses of copies early, each of which is a slow query.
  absl::Status AskNearest(Key first, Key end, Job& job) {
    std::vector<Query> queries;
    for (Key key = first; key < end; ++key) queries.push_back(Query::Stored(*series_[key]));
    WK_ASSIGN_OR_RETURN(const std::vector<Answer> answers, Ask(queries, 1, job));
    for (Key key = first; key < end && !done(); ++key) {
      const std::vector<Hit>& hits = answers[key - first].hits;
      if (taken_[key] || hits.empty()) continue;
      std::optional<Nearest> nearest = NearestFrom(key, hits[0]);
      if (nearest->pair.distance == 0 && taken_[nearest->other()]) {
        WK_ASSIGN_OR_RETURN(nearest, NearestFree(key, job));
      }
      if (!nearest) continue;
      found_.push_back(*nearest);
      if (nearest->pair.distance == 0) Take(nearest->pair);
    }
    return absl::OkStatus();
  }

  // A motif takes a series from two pairs at most. So if 2k - 1 pairs without a series in common
  // lie within a distance, so do k motifs.
  absl::Status LowerThreshold(Job& job) {
    if (found_.size() < std::max(2 * k_ - 1, sorted_ + sorted_ / 4 + 1)) return absl::OkStatus();
    WK_RETURN_IF_ERROR(Sort(std::span(found_), std::less<>(), job));
    std::vector<ItemPair> pairs(found_.size());
    std::ranges::transform(found_, pairs.begin(), &Nearest::pair);
    pairs = TakeGreedily(pairs, 1, 2 * k_ - 1);
    if (pairs.size() == 2 * k_ - 1) {
      search_.max_distance = std::min(search_.max_distance, pairs.back().distance);
    }
    std::erase_if(found_,
                  [&](const Nearest& one) { return one.pair.distance > search_.max_distance; });
    sorted_ = found_.size();
    return absl::OkStatus();
  }

  absl::Status TakeBestFirst(Job& job) {
    std::priority_queue queue(std::greater<>(), std::move(found_));
    while (!done() && !queue.empty()) {
      WK_RETURN_IF_ERROR(job.Poll());
      const Nearest best = queue.top();
      queue.pop();
      if (taken_[best.owner]) continue;
      if (!taken_[best.other()]) {
        Take(best.pair);
        continue;
      }
      WK_ASSIGN_OR_RETURN(const std::optional<Nearest> next, NearestFree(best.owner, job));
      if (next) queue.push(*next);
    }
    return absl::OkStatus();
  }

  absl::Status AddOccurrences(Job& job) {
    if (options_.occurrences == 0) return absl::OkStatus();
    std::vector<Query> queries;
    for (const Motif& motif : result_.motifs) {
      queries.push_back(Query::Stored(*motif.a.series));
      queries.back().max_distance = options_.RadiusAround(motif.distance);
    }
    const SearchOptions search{.comparison = options_.comparison,
                               .k = std::min(options_.occurrences, series_.size()) + 1,
                               .filter = options_.filter};
    WK_ASSIGN_OR_RETURN(const std::vector<Answer> answers, Search(snapshot_, queries, search, job));
    for (size_t i = 0; i < answers.size(); ++i) {
      Motif& motif = result_.motifs[i];
      for (const auto [series, distance] : answers[i].hits) {
        if (series == motif.b.series || motif.occurrences.size() == options_.occurrences) continue;
        motif.occurrences.push_back({.item = {.series = series}, .distance = distance});
      }
    }
    return absl::OkStatus();
  }

  const Snapshot& snapshot_;
  const std::span<const SeriesPtr> series_;
  const MotifOptions& options_;
  const size_t k_;
  Motifs& result_;
  SearchOptions search_;  // Its max_distance is the threshold.
  std::vector<bool> taken_;
  std::vector<Nearest> found_;
  size_t sorted_ = 0;  // How many were left when the threshold was last looked at.
};

}  // namespace

absl::StatusOr<Motifs> FindMotifs(const Snapshot& snapshot, const MotifOptions& options, Job& job) {
  WK_RETURN_IF_ERROR(ValidateForSeries(options));
  WK_RETURN_IF_ERROR(ValidateOccurrences(options));
  WK_ASSIGN_OR_RETURN(const std::vector<SeriesPtr> series,
                      SelectSeries(snapshot, options.filter, job));
  Motifs result{.items = series.size()};
  WK_RETURN_IF_ERROR(SeriesMotifSearch(snapshot, series, options, result).Run(job));
  return result;
}

size_t MotifMemoryBytes(const Snapshot& snapshot, const MotifOptions& options, int /*threads*/) {
  constexpr size_t kBytesPerSeries = 160;
  return snapshot.size() * kBytesPerSeries + 2 * MotifListBytes(options, snapshot.size());
}

}  // namespace warpkin::core
