#include "core/kernel/keogh_bounds.h"

#include <algorithm>
#include <type_traits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernel/keogh_bounds.cc"
#include "hwy/foreach_target.h"  // Must precede highway.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace warpkin::core::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

#include "core/kernel/intervals.inc"

HWY_INLINE float Total(Floats sums) { return hn::GetLane(hn::SumOfLanes(kFloats, sums)); }

// Keeps the candidates whose bound(candidate, its row) is within the threshold. Rows lie far apart
// in memory, so the start of each is fetched a few candidates ahead.
template <class Bound>
HWY_INLINE size_t Prune(std::span<Candidate> candidates, const Code* rows, size_t row_size,
                        float threshold, Bound bound) {
  const size_t ahead = PrefetchDistance(row_size, /*least=*/6);
  size_t count = 0;
  for (size_t i = 0; i < candidates.size(); ++i) {
    const Candidate later = candidates[std::min(i + ahead, candidates.size() - 1)];
    Prefetch(rows + later.index * row_size, row_size);
    const Candidate candidate = candidates[i];
    const float raised = bound(candidate, rows + candidate.index * row_size);
    // Always written, and kept only if counted: a branch here would often be mispredicted.
    candidates[count] = {.bound = raised, .index = candidate.index};
    count += raised <= threshold ? 1 : 0;
  }
  return count;
}

// Sums costs(at) over `size` codes, and gives up once the sum is over the threshold.
template <class CostsAt>
HWY_INLINE float SumWithin(size_t size, float threshold, CostsAt costs) {
  constexpr size_t kBetweenChecks = 512;
  Floats sums = hn::Zero(kFloats);
  size_t at = 0;
  while (true) {
    const size_t end = std::min(size, at + kBetweenChecks);
    for (; at < end; at += kCodeLanes) {
      sums = hn::Add(sums, costs(at));
    }
    const float total = Total(sums);
    if (at >= size || total > threshold) return total;
  }
}

// LB_Keogh of `points` against `envelope`.
template <PairCost kPair>
HWY_INLINE float Keogh(const TermCost& cost, Intervals points, Intervals envelope,
                       float threshold) {
  const auto length = static_cast<size_t>(cost.length);
  const size_t size = length * cost.channels;
  const auto outside = [&](size_t at)
                           HWY_ATTR { return Apart(LoadEnds(points, at), LoadEnds(envelope, at)); };
  if constexpr (kPair == PairCost::kMismatch) {
    return SumWithin(length, threshold, [&](size_t at) HWY_ATTR {
      Codes farthest = outside(at);
      for (size_t other = at + length; other < at + size; other += length) {
        farthest = hn::Max(farthest, outside(other));
      }
      const Codes beyond = hn::SaturatedSub(farthest, hn::Set(kCodes, cost.tolerance));
      const auto in_channel = hn::FirstN(kCodes, std::min(length - at, kCodeLanes));
      return Costs<kPair>(hn::IfThenElseZero(in_channel, hn::Min(beyond, hn::Set(kCodes, 1))));
    });
  } else if (cost.skip == SkipCost::kToGap) {
    return SumWithin(size, threshold, [&](size_t at) HWY_ATTR {
      const Codes skip = Apart(LoadEnds(points, at), LoadEnds(Intervals::Points(cost.gaps), at));
      return Costs<kPair>(hn::Min(outside(at), skip));
    });
  } else if (cost.skip != SkipCost::kForbidden) {
    const int shares = cost.shares();
    const Code most = cost.cap();
    const auto last = static_cast<float>((shares - 1) * most * cost.channels);
    const auto weight = static_cast<float>(shares);
    const float sum = SumWithin(size, (threshold + last) / weight, [&](size_t at) HWY_ATTR {
      return Costs<kPair>(hn::Min(outside(at), hn::Set(kCodes, most)));
    });
    return std::max(weight * sum - last, 0.0F);
  } else {
    return SumWithin(size, threshold,
                     [&](size_t at) HWY_ATTR { return Costs<kPair>(outside(at)); });
  }
}

// LB_Webb: the `forward` bound plus what it does not cover of each reverse term, or the reverse
// LB_Keogh alone if that is higher.
template <PairCost kPair>
HWY_INLINE float Webb(float forward, Intervals points, Intervals inner_envelope, Intervals envelope,
                      size_t size, float threshold) {
  Floats reverse = hn::Zero(kFloats);
  const float uncovered = SumWithin(size, threshold - forward, [&](size_t at) HWY_ATTR {
    const Ends ends = LoadEnds(envelope, at);
    const Floats term = Costs<kPair>(Apart(LoadEnds(points, at), ends));
    reverse = hn::Add(reverse, term);
    const Floats covered = Costs<kPair>(Apart(LoadEnds(inner_envelope, at), ends));
    return hn::Sub(term, covered);
  });
  return std::max(forward + uncovered, Total(reverse));
}

// Returns visit(pair cost as a constant).
template <class Visit>
HWY_INLINE size_t WithPairCost(PairCost pair, Visit visit) {
  using enum PairCost;
  if (pair == kSquared) return visit(std::integral_constant<PairCost, kSquared>());
  if (pair == kAbsolute) return visit(std::integral_constant<PairCost, kAbsolute>());
  return visit(std::integral_constant<PairCost, kMismatch>());
}

size_t Forward(TermCost cost, Intervals envelope, const Code* rows, std::span<Candidate> candidates,
               float threshold) {
  const size_t size = static_cast<size_t>(cost.length) * cost.channels;
  return WithPairCost(cost.pair, [&](auto pair) HWY_ATTR {
    return Prune(candidates, rows, size, threshold, [&](Candidate old, const Code* row) HWY_ATTR {
      const float bound = Keogh<pair.value>(cost, Intervals::Points(row), envelope, threshold);
      return cost.skip == SkipCost::kToGap ? std::max(bound, old.bound) : bound;
    });
  });
}

size_t Reverse(TermCost cost, Intervals points, Intervals inner_envelope, const Code* envelopes,
               std::span<Candidate> candidates, float threshold) {
  const size_t size = static_cast<size_t>(cost.length) * cost.channels;
  return WithPairCost(cost.pair, [&](auto pair) HWY_ATTR {
    const auto bound = [&](Candidate old, const Code* row) HWY_ATTR {
      const Intervals envelope{.low = row, .high = row + size};
      if (cost.skip != SkipCost::kForbidden) {
        return std::max(old.bound, Keogh<pair.value>(cost, points, envelope, threshold));
      }
      return Webb<pair.value>(old.bound, points, inner_envelope, envelope, size, threshold);
    };
    return Prune(candidates, envelopes, 2 * size, threshold, bound);
  });
}

}  // namespace warpkin::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpkin::core {

HWY_EXPORT(Forward);
HWY_EXPORT(Reverse);

size_t PruneByKeogh(const TermCost& cost, Intervals envelope, const Code* rows,
                    std::span<Candidate> candidates, float threshold) {
  return HWY_DYNAMIC_DISPATCH(Forward)(cost, envelope, rows, candidates, threshold);
}

size_t PruneByReverseKeogh(const TermCost& cost, Intervals points, Intervals inner_envelope,
                           const Code* envelopes, std::span<Candidate> candidates,
                           float threshold) {
  return HWY_DYNAMIC_DISPATCH(Reverse)(cost, points, inner_envelope, envelopes, candidates,
                                       threshold);
}

}  // namespace warpkin::core
#endif
