#include "core/kernel/bounds.h"

#include <algorithm>
#include <type_traits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernel/bounds.cc"
#include "hwy/foreach_target.h"  // Must precede highway.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace warpkin::core::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

#include "core/kernel/intervals.inc"

HWY_INLINE float Total(Floats sums) { return hn::GetLane(hn::SumOfLanes(kFloats, sums)); }

// Keeps the candidates whose bound(candidate, its row) is within the limit. Rows lie far apart in
// memory, so the start of each is fetched a few candidates ahead.
template <class Bound>
HWY_INLINE size_t Sift(std::span<Candidate> candidates, const Level* rows, size_t row_size,
                       float limit, Bound bound) {
  const size_t ahead = Ahead(row_size, 6);
  size_t count = 0;
  for (size_t i = 0; i < candidates.size(); ++i) {
    Prefetch(rows + candidates[std::min(i + ahead, candidates.size() - 1)].index * row_size,
             row_size);
    const Candidate candidate = candidates[i];
    const float raised = bound(candidate, rows + candidate.index * row_size);
    candidates[count] = {raised, candidate.index};
    count += raised <= limit ? 1 : 0;
  }
  return count;
}

// Sums costs(at) over `size` levels, and gives up once the sum is over the limit.
template <class CostsAt>
HWY_INLINE float SumWithin(size_t size, float limit, CostsAt costs) {
  constexpr size_t kBetweenChecks = 512;
  Floats sums = hn::Zero(kFloats);
  for (size_t at = 0;;) {
    for (const size_t end = std::min(size, at + kBetweenChecks); at < end; at += kLevelLanes) {
      sums = hn::Add(sums, costs(at));
    }
    const float total = Total(sums);
    if (at >= size || total > limit) return total;
  }
}

// LB_Keogh of `points` against `envelope`.
template <PairCost kPair>
HWY_INLINE float Keogh(const TermCost& cost, Intervals points, Intervals envelope, float limit) {
  const auto length = static_cast<size_t>(cost.length);
  const size_t size = length * cost.channels;
  const auto outside = [&](size_t at)
                           HWY_ATTR { return Apart(LoadEnds(points, at), LoadEnds(envelope, at)); };
  if constexpr (kPair == PairCost::kMismatch) {
    return SumWithin(length, limit, [&](size_t at) HWY_ATTR {
      Levels farthest = outside(at);
      for (size_t other = at + length; other < at + size; other += length) {
        farthest = hn::Max(farthest, outside(other));
      }
      const Levels beyond = hn::SaturatedSub(farthest, hn::Set(kLevels, cost.epsilon));
      const auto in_channel = hn::FirstN(kLevels, std::min(length - at, kLevelLanes));
      return Costs<kPair>(hn::IfThenElseZero(in_channel, hn::Min(beyond, hn::Set(kLevels, 1))));
    });
  } else if (cost.skip == SkipCost::kToGap) {
    return SumWithin(size, limit, [&](size_t at) HWY_ATTR {
      const Levels skip = Apart(LoadEnds(points, at), LoadEnds({cost.gaps, cost.gaps}, at));
      return Costs<kPair>(hn::Min(outside(at), skip));
    });
  } else {
    return SumWithin(size, limit, [&](size_t at) HWY_ATTR { return Costs<kPair>(outside(at)); });
  }
}

// Returns visit(pair cost as a constant).
template <class Visit>
HWY_INLINE size_t WithPairCost(PairCost pair, Visit visit) {
  using enum PairCost;
  if (pair == kSquared) return visit(std::integral_constant<PairCost, kSquared>());
  if (pair == kAbsolute) return visit(std::integral_constant<PairCost, kAbsolute>());
  return visit(std::integral_constant<PairCost, kMismatch>());
}

size_t Forward(TermCost cost, Intervals envelope, const Level* rows,
               std::span<Candidate> candidates, float limit) {
  const size_t size = static_cast<size_t>(cost.length) * cost.channels;
  return WithPairCost(cost.pair, [&](auto pair) HWY_ATTR {
    return Sift(candidates, rows, size, limit, [&](Candidate old, const Level* row) HWY_ATTR {
      const float bound = Keogh<pair.value>(cost, {row, row}, envelope, limit);
      return cost.skip == SkipCost::kToGap ? std::max(bound, old.bound) : bound;
    });
  });
}

size_t Reverse(TermCost cost, Intervals points, Intervals core, const Level* envelopes,
               std::span<Candidate> candidates, float limit) {
  const size_t size = static_cast<size_t>(cost.length) * cost.channels;
  return WithPairCost(cost.pair, [&](auto pair) HWY_ATTR {
    return Sift(candidates, envelopes, 2 * size, limit,
                [&](Candidate old, const Level* row) HWY_ATTR {
                  const Intervals envelope{row, row + size};
                  if (cost.skip != SkipCost::kForbidden) {
                    return std::max(old.bound, Keogh<pair.value>(cost, points, envelope, limit));
                  }
                  Floats reverse = hn::Zero(kFloats);
                  const float owed = SumWithin(size, limit - old.bound, [&](size_t at) HWY_ATTR {
                    const Ends ends = LoadEnds(envelope, at);
                    const Floats whole = Costs<pair.value>(Apart(LoadEnds(points, at), ends));
                    reverse = hn::Add(reverse, whole);
                    return hn::Sub(whole, Costs<pair.value>(Apart(LoadEnds(core, at), ends)));
                  });
                  return std::max(old.bound + owed, Total(reverse));
                });
  });
}

}  // namespace warpkin::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpkin::core {

HWY_EXPORT(Forward);
HWY_EXPORT(Reverse);

size_t SiftForward(const TermCost& cost, Intervals envelope, const Level* rows,
                   std::span<Candidate> candidates, float limit) {
  return HWY_DYNAMIC_DISPATCH(Forward)(cost, envelope, rows, candidates, limit);
}

size_t SiftReverse(const TermCost& cost, Intervals points, Intervals core, const Level* envelopes,
                   std::span<Candidate> candidates, float limit) {
  return HWY_DYNAMIC_DISPATCH(Reverse)(cost, points, core, envelopes, candidates, limit);
}

}  // namespace warpkin::core
#endif
