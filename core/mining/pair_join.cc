#include "core/mining/pair_join.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <numeric>
#include <random>
#include <vector>

#include "common/status_macros.h"
#include "core/base/slices.h"

namespace warpkin::core {
namespace {

// A query's candidates wait until there are so many, so that they fill the lanes.
constexpr size_t kCandidatesAtOnce = 192;
constexpr size_t kNearBlocksAtOnce = 32;

// Calls take(bit) for each bit that is set.
template <class Take>
void ForEachBit(uint32_t bits, const Take& take) {
  for (; bits != 0; bits &= bits - 1) take(std::countr_zero(bits));
}

// One thread's part in a join.
class Joiner {
 public:
  explicit Joiner(const JoinContext& context)
      : context_(context),
        index_(context.index),
        threshold_(context.pool.threshold()),
        table_(index_.TableFor(threshold_)),
        refiner_(context, stats_) {}

  const SearchStats& stats() const { return stats_; }

  // Joins a group's blocks with those of the groups from `first` up to `end`. They advance
  // together, so that each tube is fetched from memory once for all.
  absl::Status JoinGroup(int group, int first, int end, Job& job) {
    const uint32_t live = context_.free.BlocksIn(group);
    const int first_place = group * kTubeGroupSize;
    std::array<uint32_t, kTubeGroupSize> near_groups = {};
    for (int other = first; other < end && !context_.pool.has_exact_repeat(); ++other) {
      if (other == first || other % kTubeGroupSize == 0) {
        WK_RETURN_IF_ERROR(job.Poll());
        FollowThreshold();
        ForEachBit(live, [&](int i) {
          near_groups[i] = index_.GroupsNear(table_, first_place + i, other / kTubeGroupSize);
        });
      }
      for (unsigned i = 0; i < kTubeGroupSize; ++i) {
        if ((near_groups[i] >> (static_cast<unsigned>(other) % kTubeGroupSize) & 1U) == 0) continue;
        const int place = first_place + static_cast<int>(i);
        AddCandidates(place, other, other == group ? ~0U << i : ~0U, queries_[i]);
        if (queries_[i].candidates.size() < kCandidatesAtOnce) continue;
        WK_RETURN_IF_ERROR(Advance(index_.BlockAt(place), queries_[i], /*all=*/false, job));
      }
    }
    for (int i = 0; i < kTubeGroupSize && !context_.pool.has_exact_repeat(); ++i) {
      if (queries_[i].candidates.empty() && queries_[i].near.empty()) continue;
      WK_RETURN_IF_ERROR(Advance(index_.BlockAt(first_place + i), queries_[i], /*all=*/true, job));
    }
    return absl::OkStatus();
  }

  // Joins a block with itself and the later ones, in their order, until they lose every tie.
  absl::Status JoinInOrder(int block, Job& job) {
    const int place = index_.PlaceOf(block);
    Query all;
    for (int first = 0; first < index_.groups(); first += kTubeGroupSize) {
      ForEachBit(index_.GroupsNear(table_, place, first / kTubeGroupSize), [&](int i) {
        if (first + i < index_.groups()) AddCandidates(place, first + i, ~0U, all);
      });
      WK_RETURN_IF_ERROR(job.Poll());
    }
    std::erase_if(all.candidates, [&](TubeCandidate one) { return one.tube < block; });
    std::ranges::sort(all.candidates, {}, &TubeCandidate::tube);
    int member = 0;
    while (!context_.free.Has(block, member)) ++member;
    const Key least = index_.blocks()[block].first + member;
    return ForEachSlice(std::span(all.candidates), kMaxLanes, [&](std::span<TubeCandidate> slice) {
      const ItemPair best{.a = least, .b = index_.blocks()[slice.front().tube].first};
      if (best > context_.pool.Worst()) return absl::OkStatus();
      queries_[0].candidates.assign(slice.begin(), slice.end());
      return Advance(block, queries_[0], /*all=*/true, job);
    });
  }

 private:
  // What waits for one block.
  struct Query {
    std::vector<TubeCandidate> candidates;
    std::vector<NearBlock> near;
  };

  void FollowThreshold() {
    const double threshold = context_.pool.threshold();
    if (threshold == threshold_) return;
    threshold_ = threshold;
    table_ = index_.TableFor(threshold);
  }

  // Adds those of a group's `wanted` blocks that the PAA leaves, unless all their pairs clash.
  void AddCandidates(int place, int group, uint32_t wanted, Query& query) const {
    wanted &= context_.free.BlocksIn(group);
    if (wanted == 0) return;
    const ItemRun& own = index_.blocks()[index_.BlockAt(place)];
    const Key spacing = context_.free.spacing();
    ForEachBit(wanted & index_.BlocksNear(table_, place, group), [&](int i) {
      const int block = index_.BlockAt(group * kTubeGroupSize + i);
      const ItemRun& other = index_.blocks()[block];
      const Key span = std::max(own.end(), other.end()) - std::min(own.first, other.first);
      if (span > spacing) query.candidates.push_back({.tube = block});
    });
  }

  uint64_t PairsWith(int block, std::span<const TubeCandidate> candidates) const {
    uint64_t pairs = 0;
    for (const TubeCandidate candidate : candidates)
      pairs += context_.PairsOf(block, candidate.tube);
    return pairs;
  }

  // Takes a block's candidates through the stages. Unless `all`, a few may be left waiting.
  absl::Status Advance(int block, Query& query, bool all, Job& job) {
    FollowThreshold();
    std::vector<TubeCandidate>& candidates = query.candidates;
    const uint64_t pairs = PairsWith(block, candidates);
    candidates.resize(PruneTubesByKeogh(table_, block, candidates));
    stats_.PrunedAt(Stage::kKeogh) += pairs - PairsWith(block, candidates);

    const size_t lanes = LaneCount<Code>();
    const size_t count = all ? candidates.size() : candidates.size() / lanes * lanes;
    WK_RETURN_IF_ERROR(ForEachSlice(
        std::span(candidates).first(count), lanes,
        [&](std::span<TubeCandidate> batch) { return Cross(block, batch, query, job); }));
    candidates.erase(candidates.begin(), candidates.begin() + static_cast<ptrdiff_t>(count));
    if (all || query.near.size() >= kNearBlocksAtOnce) {
      WK_RETURN_IF_ERROR(refiner_.Refine(block, query.near, job));
      query.near.clear();
    }
    return job.Poll();
  }

  absl::Status Cross(int block, std::span<TubeCandidate> batch, Query& query, Job& job) {
    if (threshold_ != kNoThreshold) {
      WK_RETURN_IF_ERROR(CrossTubes(table_, block, batch, scratch_, stats_.cells_computed, job));
    }
    for (const TubeCandidate candidate : batch) {
      if (candidate.bound <= candidate.limit) {
        query.near.push_back({.block = candidate.tube, .core_cost = candidate.bound * table_.unit});
      } else {
        stats_.PrunedAt(Stage::kAbandoned) += context_.PairsOf(block, candidate.tube);
      }
    }
    return absl::OkStatus();
  }

  const JoinContext& context_;
  const TubeIndex& index_;
  double threshold_;
  TubeTable table_;
  SearchStats stats_;
  PairRefiner refiner_;
  std::array<Query, kTubeGroupSize> queries_;
  AlignedArray<Code> scratch_;
};

// Calls step(joiner, index, job) with ascending indices, on all threads, while more(index).
template <class More, class Step>
absl::Status RunJoiners(const JoinContext& context, const More& more, const Step& step,
                        SearchStats& stats, Job& job) {
  std::atomic<size_t> next = 0;
  std::vector<SearchStats> of_thread(job.AvailableThreads());
  WK_RETURN_IF_ERROR(job.ParallelFor(of_thread.size(), [&](size_t thread, Job& worker) {
    Joiner joiner(context);
    for (size_t i = next.fetch_add(1); more(i); i = next.fetch_add(1)) {
      WK_RETURN_IF_ERROR(step(joiner, i, worker));
    }
    of_thread[thread] = joiner.stats();
    return absl::OkStatus();
  }));
  for (const SearchStats& own : of_thread) stats += own;
  return absl::OkStatus();
}

}  // namespace

// First each group is joined with itself. That is little work, and its pairs are the most alike, so
// the threshold is nearly final before the groups meet each other. The order is shuffled, or the
// threshold could stay loose through all the groups of one kind.
absl::Status JoinItems(const JoinContext& context, absl::FunctionRef<void(size_t, size_t)> progress,
                       SearchStats& stats, Job& job) {
  const int groups = context.index.groups();
  std::vector<int> order(groups);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, std::minstd_rand(order.size()));
  const auto more = [&](size_t i) {
    return i < 2 * order.size() && !context.pool.has_exact_repeat();
  };
  const auto step = [&](Joiner& joiner, size_t i, Job& worker) {
    const int group = order[i % order.size()];
    if (i < order.size()) return joiner.JoinGroup(group, group, group + 1, worker);
    progress(i - order.size(), order.size());
    return joiner.JoinGroup(group, group + 1, groups, worker);
  };
  return RunJoiners(context, more, step, stats, job);
}

absl::Status JoinExactRepeats(const JoinContext& context, Key from, SearchStats& stats, Job& job) {
  const std::span<const ItemRun> blocks = context.index.blocks();
  const size_t first = RunFrom(blocks, from);
  const auto more = [&](size_t i) {
    return first + i < blocks.size() && blocks[first + i].first <= context.pool.Worst().a;
  };
  const auto step = [&](Joiner& joiner, size_t i, Job& worker) {
    const auto block = static_cast<int>(first + i);
    return context.free.CountIn(block) > 0 ? joiner.JoinInOrder(block, worker) : absl::OkStatus();
  };
  return RunJoiners(context, more, step, stats, job);
}

}  // namespace warpkin::core
