#include "core/kernel/tubes.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <tuple>
#include <type_traits>

#include "common/status_macros.h"
#include "core/kernel/lanes.h"
#include "core/measure/traits.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernel/tubes.cc"
#include "hwy/foreach_target.h"  // Must precede highway.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace warpkin::core::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// clang-format off
#include "core/kernel/cell_costs.inc"
#include "core/kernel/transpose.inc"
#include "core/kernel/tube_matrix.inc"
// clang-format on

template <bool kSquares>
HWY_INLINE uint32_t GroupWithinBy(TubeCodes gain, const Code* query, const Code* group,
                                  int paa_segments, TubeCodes limit) {
  constexpr int kSegmentsBetweenChecks = 4;
  constexpr ptrdiff_t kPart = kTubeGroupSize;
  uint32_t within = 0;
  for (size_t first = 0; first < kTubeGroupSize; first += kTubeLanes) {
    TubeCodes forward = hn::Zero(kTubeTag);
    TubeCodes reverse = forward;
    const auto over = [&]() HWY_ATTR { return hn::Gt(hn::Max(forward, reverse), limit); };
    for (ptrdiff_t segment = 0; segment < paa_segments; ++segment) {
      const Code* const own = query + 4 * kPart * segment;
      const Code* const others = group + 4 * kPart * segment + first;
      const TubeCodes out = GapBetween(LoadEach(others, kPart), SplatOne(own + 2 * kPart, kPart));
      const TubeCodes in = GapBetween(SplatOne(own, kPart), LoadEach(others + 2 * kPart, kPart));
      forward = Plus(forward, GapCost<kSquares>(out, gain));
      reverse = Plus(reverse, GapCost<kSquares>(in, gain));
      if ((segment + 1) % kSegmentsBetweenChecks == 0 && hn::AllTrue(kTubeTag, over())) break;
    }
    std::array<uint8_t, 8> bytes = {};
    hn::StoreMaskBits(kTubeTag, hn::Not(over()), bytes.data());
    for (size_t i = 0; i < kTubeLanes / 8; ++i) within |= uint32_t{bytes[i]} << (first + 8 * i);
  }
  return within;
}

uint32_t GroupWithin(bool squares, Code gain, const Code* query, const Code* group,
                     int paa_segments, Code limit) {
  const TubeCodes gains = hn::Set(kTubeTag, gain);
  const TubeCodes limits = hn::Set(kTubeTag, limit);
  return squares ? GroupWithinBy<true>(gains, query, group, paa_segments, limits)
                 : GroupWithinBy<false>(gains, query, group, paa_segments, limits);
}

// Calls take(i, j, costs) for the query's i-th member and a vector of the other's from the j-th on.
template <class Take>
HWY_INLINE void ForEachEndCost(const TubeTable& table, bool squares, int channels, int query,
                               int other, Take take) {
  const hn::ScalableTag<double> d;
  const ptrdiff_t members = table.layout.members;
  const double* const a = table.ends + query * table.layout.ends_size();
  const double* const b = table.ends + other * table.layout.ends_size();
  for (ptrdiff_t i = 0; i < members; ++i) {
    for (ptrdiff_t j = 0; j < members; j += hn::Lanes(d)) {
      const auto step = [&](ptrdiff_t at) HWY_ATTR {
        auto pair = hn::Zero(d);
        for (int channel = 0; channel < channels; ++channel, at += members) {
          const auto apart = hn::Sub(hn::LoadU(d, b + at + j), hn::Set(d, a[at + i]));
          pair = hn::Add(pair, squares ? hn::Mul(apart, apart) : hn::Abs(apart));
        }
        return hn::Min(pair, hn::Min(hn::LoadU(d, b + at + j), hn::Set(d, a[at + i])));
      };
      take(i, j, hn::Add(step(0), step((channels + 1) * members)));
    }
  }
}

void CostsOfEnds(const TubeTable& table, int query, int other, double* costs) {
  const bool squares = table.measure.traits().pair == PairCost::kSquared;
  ForEachEndCost(table, squares, table.layout.channels, query, other,
                 [&](ptrdiff_t i, ptrdiff_t j, auto cost) HWY_ATTR {
                   hn::StoreU(cost, hn::ScalableTag<double>(),
                              costs + i * table.layout.members + j);
                 });
}

template <class Rule, bool kOneChannel>
HWY_NOINLINE size_t KeoghOfTubesBy(const TubeTable& table, int query,
                                   std::span<TubeCandidate> candidates) {
  const hn::ScalableTag<double> d;
  const TubeCosts<Rule, kOneChannel> costs(table);
  // Keeps those for which passes(candidate). No branch depends on it, so their loads overlap.
  const auto keep = [&](auto passes) HWY_ATTR {
    size_t count = 0;
    for (TubeCandidate candidate : candidates) {
      const bool passed = passes(candidate);
      candidates[count] = candidate;
      count += passed ? 1 : 0;
    }
    candidates = candidates.first(count);
  };
  const Code limit = table.limit;
  keep([&](TubeCandidate& one) HWY_ATTR {
    one.limit = costs.Keogh(query, one.tube);
    return one.limit <= limit;
  });
  keep([&](TubeCandidate& one) HWY_ATTR {
    one.bound = costs.Keogh(one.tube, query);
    return one.bound <= limit;
  });
  const double per_unit = 1 / table.unit;
  keep([&](TubeCandidate& one) HWY_ATTR {
    auto least = hn::Set(d, std::numeric_limits<double>::infinity());
    ForEachEndCost(table, Rule::kTraits.pair == PairCost::kSquared, costs.channels(), query,
                   one.tube, [&](ptrdiff_t /*i*/, ptrdiff_t j, auto cost) HWY_ATTR {
                     const auto valid = hn::FirstN(d, table.layout.members - j);
                     least = hn::IfThenElse(valid, hn::Min(least, cost), least);
                   });
    const double left = table.most_cost - hn::GetLane(hn::MinOfLanes(d, least));
    const Code higher = std::max(one.limit, one.bound);
    one.limit = static_cast<Code>(std::clamp<double>(left * per_unit, 0, kSaturated));
    return left >= 0 && higher <= one.limit;
  });
  return candidates.size();
}

size_t KeoghOfTubes(const TubeTable& table, int query, std::span<TubeCandidate> candidates) {
  return WithRule(table.measure.index(), [&]<class Rule>(Rule) HWY_ATTR {
    return table.layout.channels == 1 ? KeoghOfTubesBy<Rule, true>(table, query, candidates)
                                      : KeoghOfTubesBy<Rule, false>(table, query, candidates);
  });
}

absl::Status CrossingOfTubes(const TubeTable& table, int query, std::span<TubeCandidate> candidates,
                             AlignedArray<Code>& scratch, uint64_t& cells, Job& job) {
  return WithRule(table.measure.index(), [&]<class Rule>(Rule) HWY_ATTR {
    return table.layout.channels == 1
               ? TubeMatrix<Rule, true>(table, query, scratch).Run(candidates, cells, job)
               : TubeMatrix<Rule, false>(table, query, scratch).Run(candidates, cells, job);
  });
}

}  // namespace warpkin::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpkin::core {

HWY_EXPORT(GroupWithin);
HWY_EXPORT(CostsOfEnds);
HWY_EXPORT(KeoghOfTubes);
HWY_EXPORT(CrossingOfTubes);

uint32_t TubesWithin(const TubeTable& table, const Code* query, const Code* group, int paa_segments,
                     Code limit) {
  const bool squares = table.measure.traits().pair == PairCost::kSquared;
  return HWY_DYNAMIC_DISPATCH(GroupWithin)(squares, table.gain, query, group, paa_segments, limit);
}

void EndCosts(const TubeTable& table, int query, int other, double* costs) {
  HWY_DYNAMIC_DISPATCH(CostsOfEnds)(table, query, other, costs);
}

size_t PruneTubesByKeogh(const TubeTable& table, int query, std::span<TubeCandidate> candidates) {
  return HWY_DYNAMIC_DISPATCH(KeoghOfTubes)(table, query, candidates);
}

absl::Status CrossTubes(const TubeTable& table, int query, std::span<TubeCandidate> candidates,
                        AlignedArray<Code>& scratch, uint64_t& cells, Job& job) {
  return HWY_DYNAMIC_DISPATCH(CrossingOfTubes)(table, query, candidates, scratch, cells, job);
}

}  // namespace warpkin::core
#endif
