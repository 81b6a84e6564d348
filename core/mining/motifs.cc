#include "core/mining/motifs.h"

#include <algorithm>
#include <array>
#include <utility>

#include "common/status_macros.h"
#include "core/mining/pair_join.h"
#include "core/mining/progress_meter.h"
#include "core/series/validate.h"

namespace warpkin::core {
namespace {

// Takes motifs in rounds. Each joins the items that are still free, and gives at least one motif.
// Most searches need one round.
class MotifSearch {
 public:
  MotifSearch(const Items& items, const TubeIndex& index, const MotifOptions& options,
              SearchStats& stats, ProgressMeter& meter)
      : items_(items),
        index_(index),
        options_(options),
        stats_(stats),
        meter_(meter),
        free_(index, SpacingOfKeys(options.spacing, options.length)) {}

  absl::StatusOr<std::vector<ItemPair>> Run(Job& job) && {
    while (taken_.size() < options_.k) {
      const size_t wanted = Wanted();
      PairPool pool(free_.spacing(), wanted, kNoThreshold);
      const double from = Share(taken_.size());
      const double to = Share(taken_.size() + wanted);
      const auto progress = [&](size_t done, size_t total) {
        meter_.Report(done, total, from, to);
      };
      WK_RETURN_IF_ERROR(JoinItems(ContextFor(pool), progress, stats_, job));
      if (pool.has_exact_repeat()) {
        WK_RETURN_IF_ERROR(TakeExactRepeats(job));
        continue;
      }
      Take(pool.Motifs());
      if (pool.threshold() == kNoThreshold) break;  // It held every pair.
    }
    return std::move(taken_);
  }

 private:
  JoinContext ContextFor(PairPool& pool) const {
    return {index_, free_, options_.comparison, items_.normalize(), pool};
  }

  // About how many motifs so many items have room for.
  size_t RoomIn(size_t items) const {
    const size_t run = std::max<size_t>(items_.size() / items_.runs().size(), 1);
    return items / (2 * std::min<size_t>(free_.spacing(), run));
  }

  double Share(size_t motifs) const {
    const size_t expected = std::min(options_.k, RoomIn(items_.size()) + 1);
    return std::min(static_cast<double>(motifs) / static_cast<double>(expected), 0.999);
  }

  // A few spare motifs save a round. But the last that there is room for are far apart, and would
  // leave the threshold too loose to prune.
  size_t Wanted() const {
    const size_t most = std::max<size_t>(RoomIn(free_.size()) / 4, 4);
    const size_t left = std::min(options_.k - taken_.size(), most);
    return left == 1 ? 1 : left + left / 4 + 1;
  }

  void Take(std::span<const ItemPair> motifs) {
    for (const ItemPair& motif : motifs) {
      if (taken_.size() == options_.k) return;
      taken_.push_back(motif);
      free_.RemoveAround(motif.a);
      free_.RemoveAround(motif.b);
    }
  }

  // Takes all the motifs at a distance of 0.
  absl::Status TakeExactRepeats(Job& job) {
    while (taken_.size() < options_.k) {
      PairPool pool(free_.spacing(), 1, 0);
      const Key from = taken_.empty() ? 0 : taken_.back().a;
      WK_RETURN_IF_ERROR(JoinExactRepeats(ContextFor(pool), from, stats_, job));
      if (!pool.has_exact_repeat()) break;
      Take(pool.Motifs());
      meter_.Report(1, 1, 0, Share(taken_.size()));
    }
    return absl::OkStatus();
  }

  const Items& items_;
  const TubeIndex& index_;
  const MotifOptions& options_;
  SearchStats& stats_;
  ProgressMeter& meter_;
  FreeItems free_;
  std::vector<ItemPair> taken_;
};

Items::Scope ScopeOf(const MotifOptions& options, Items::Flat flat) {
  return {.filter = options.filter, .range = options.range, .length = options.length, .flat = flat};
}

absl::Status AddOccurrences(const RecordingSet& recordings, const MotifOptions& options,
                            std::span<const ItemPair> pairs, Motifs& result, Job& job) {
  if (options.occurrences == 0) return absl::OkStatus();
  WK_ASSIGN_OR_RETURN(const Items items,
                      Items::Select(recordings, ScopeOf(options, Items::Flat::kIncluded), job));
  const Key spacing = SpacingOfKeys(options.spacing, options.length);
  return job.ParallelFor(pairs.size(), [&](size_t i, Job& worker) -> absl::Status {
    const ItemPair& pair = pairs[i];
    Values pattern{std::vector<double>(static_cast<size_t>(options.length) * items.channels()),
                   items.channels()};
    items.Prepare(pair.a, pattern.data);
    const SearchOptions search{.comparison = options.comparison,
                               .k = options.occurrences,
                               .max_distance = options.RadiusAround(pair.distance)};
    SearchStats unreported;
    WK_ASSIGN_OR_RETURN(
        result.motifs[i].occurrences,
        items.Match(pattern.view(), items.ClearOf(std::array{pair.a, pair.b}, spacing), search,
                    options.spacing, unreported, worker));
    return absl::OkStatus();
  });
}

}  // namespace

absl::Status ValidateOccurrences(const MotifOptions& options) {
  if (options.occurrence_radius.value_or(0) >= 0) return absl::OkStatus();
  return absl::InvalidArgumentError("the radius of occurrences must be a number from 0 on");
}

absl::StatusOr<Motifs> FindMotifs(const RecordingSet& recordings, const MotifOptions& options,
                                  Job& job) {
  WK_RETURN_IF_ERROR(ValidateForRecordings(options, recordings.settings().channels));
  WK_RETURN_IF_ERROR(ValidateOccurrences(options));
  WK_ASSIGN_OR_RETURN(const Items items,
                      Items::Select(recordings, ScopeOf(options, Items::Flat::kLeftOut), job));
  ProgressMeter meter(options.progress);
  Motifs result{.items = items.size()};
  if (items.size() > 1) {
    WK_ASSIGN_OR_RETURN(const TubeIndex index, TubeIndex::Build(items, options.comparison, job));
    WK_ASSIGN_OR_RETURN(const std::vector<ItemPair> pairs,
                        MotifSearch(items, index, options, result.stats, meter).Run(job));
    for (const auto& [distance, a, b] : pairs) {
      result.motifs.push_back({.a = items.ItemAt(a), .b = items.ItemAt(b), .distance = distance});
    }
    WK_RETURN_IF_ERROR(AddOccurrences(recordings, options, pairs, result, job));
    const auto length = static_cast<uint64_t>(options.length);
    CountUnseenPairs(items.size() * (items.size() - 1) / 2, length * length, result.stats);
  }
  meter.Finish();
  return result;
}

size_t MotifMemoryBytes(const RecordingSet& recordings, const MotifOptions& options, int threads) {
  const int channels = std::max(recordings.settings().channels, 1);
  if (!ValidateForRecordings(options, channels).ok()) return 0;
  const Items::Amount amount = Items::Estimate(recordings, ScopeOf(options, Items::Flat::kLeftOut));
  const size_t pairs = std::min(2 * PairPool::kMaxPairs, amount.items * amount.items);
  return TubeIndex::MemoryBytes(amount, options.length, channels) + pairs * sizeof(ItemPair) +
         threads * PairRefiner::MemoryBytes(options.length, channels) +
         MotifListBytes(options, amount.items);
}

size_t MotifListBytes(const MotifOptions& options, size_t items) {
  const size_t each = sizeof(Motif) + std::min(options.occurrences, items) * sizeof(ItemMatch);
  const double bytes =
      static_cast<double>(std::min(options.k, items / 2)) * static_cast<double>(each);
  return static_cast<size_t>(std::min(bytes, 0x1p60));
}

}  // namespace warpkin::core
