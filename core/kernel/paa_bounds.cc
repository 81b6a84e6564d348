#include "core/kernel/paa_bounds.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernel/paa_bounds.cc"
#include "hwy/foreach_target.h"  // Must precede highway.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace warpkin::core::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

#include "core/kernel/intervals.inc"
#include "core/kernel/sum_bound.inc"

constexpr size_t kBlockVectors = kBlockSize / kFloatLanes;
using BlockBounds = std::array<Floats, kBlockVectors>;

// One direction's bounds for the entries of the block that starts at `at`.
template <PairCost kPair>
HWY_INLINE BlockBounds MeanBounds(const PaaQueryView& query, Intervals wanted, Intervals table,
                                  size_t at) {
  const auto repeat_two = [](const Code* two) HWY_ATTR {
    uint32_t both = 0;
    std::memcpy(&both, two, sizeof both);
    return hn::BitCast(kCodes, hn::Set(hn::ScalableTag<uint32_t>(), both));
  };
  BlockBounds sums;
  sums.fill(hn::Zero(kFloats));
  for (int paa_segment = 0; paa_segment < query.paa_segments; paa_segment += 2) {
    const Floats weight = hn::Set(kFloats, paa_segment < kEndPoints ? 1 : query.weight);
    const Ends ends{.low = repeat_two(wanted.low + paa_segment),
                    .high = repeat_two(wanted.high + paa_segment)};
    for (size_t v = 0; v < kBlockVectors; ++v) {
      const Floats costs = Costs<kPair>(Apart(LoadEnds(table, at), ends));
      sums[v] = hn::MulAdd(costs, weight, sums[v]);
      at += kCodeLanes;
    }
  }
  return sums;
}

// The running-sum bounds for the same entries.
HWY_INLINE BlockBounds SumBounds(const PaaQueryView& query, Intervals table, size_t at) {
  const hn::ScalableTag<int32_t> words;
  const auto first = [&](Codes two) HWY_ATTR {
    return hn::ConvertTo(kFloats, hn::And(hn::BitCast(words, two), hn::Set(words, 0xFFFF)));
  };
  const auto second = [&](Codes two) HWY_ATTR {
    return hn::ConvertTo(kFloats, hn::ShiftRight<16>(hn::BitCast(words, two)));
  };
  std::array<SumBound, kBlockVectors> sums;
  const Floats zero = hn::Zero(kFloats);
  sums.fill({.low = zero, .high = zero, .cost = zero});
  for (int paa_segment = 0; paa_segment < query.paa_segments; paa_segment += 2) {
    for (size_t v = 0; v < kBlockVectors; ++v) {
      const Ends means = LoadEnds(table, at);
      sums[v].Step(query.steps[paa_segment], first(means.low), first(means.high));
      sums[v].Step(query.steps[paa_segment + 1], second(means.low), second(means.high));
      at += kCodeLanes;
    }
  }
  BlockBounds bounds;
  for (size_t v = 0; v < kBlockVectors; ++v) bounds[v] = sums[v].cost;
  return bounds;
}

// Raises `bounds` to `others`, and returns the entries that are within the threshold.
HWY_INLINE uint32_t Raise(float* bounds, const BlockBounds& others, float threshold) {
  uint32_t within = 0;
  for (size_t v = 0; v < kBlockVectors; ++v) {
    float* const lanes = bounds + v * kFloatLanes;
    const Floats bound = hn::Max(hn::Load(kFloats, lanes), others[v]);
    hn::Store(bound, kFloats, lanes);
    uint64_t bits = 0;
    hn::StoreMaskBits(kFloats, hn::Le(bound, hn::Set(kFloats, threshold)),
                      reinterpret_cast<uint8_t*>(&bits));
    within |= static_cast<uint32_t>(bits) << (v * kFloatLanes);
  }
  return within;
}

// A block's PAA takes as long to read as a few whole rows.
HWY_INLINE bool WorthReading(BlockMask mask) {
  constexpr int kFewestEntries = 3;
  return std::popcount(mask.entries) >= kFewestEntries;
}

// Writes a candidate for each entry of the mask, and returns how many.
HWY_INLINE size_t WriteCandidates(BlockMask mask, const float* bounds, Candidate* out) {
  size_t count = 0;
  for (uint32_t entries = mask.entries; entries != 0; entries &= entries - 1) {
    const int entry = std::countr_zero(entries);
    out[count] = {.bound = bounds[entry], .index = mask.block * kBlockSize + entry};
    ++count;
  }
  return count;
}

// The bounds of the block's points against the query's envelope.
template <PairCost kPair>
HWY_INLINE BlockBounds ForwardBounds(const PaaQueryView& query, const Paa& table, size_t at) {
  if (query.steps != nullptr) return SumBounds(query, table.points, at);
  return MeanBounds<kPair>(query, query.paa.envelope, table.points, at);
}

template <PairCost kPair>
size_t PruneBlocks(const PaaQueryView& query, const Paa& table, std::span<const BlockMask> blocks,
                   float threshold, Candidate* out) {
  constexpr size_t kGroup = 16;
  const size_t block_codes = static_cast<size_t>(query.paa_segments) * kBlockSize;
  const size_t ahead = PrefetchDistance(block_codes, /*least=*/2);
  size_t count = 0;
  // Blocks go in groups, so that their envelopes are fetched while the forward bounds are computed.
  for (size_t first = 0; first < blocks.size(); first += kGroup) {
    const size_t size = std::min(kGroup, blocks.size() - first);
    std::array<BlockMask, kGroup> masks;
    HWY_ALIGN std::array<std::array<float, kBlockSize>, kGroup> bounds;
    for (size_t i = 0; i < size; ++i) {
      const BlockMask later = blocks[std::min(first + i + ahead, blocks.size() - 1)];
      if (WorthReading(later)) Prefetch(table.points.low + later.block * block_codes, block_codes);
      BlockMask& mask = masks[i];
      mask = blocks[first + i];
      bounds[i].fill(mask.bound);
      if (!WorthReading(mask)) continue;
      const size_t at = mask.block * block_codes;
      mask.entries &= Raise(bounds[i].data(), ForwardBounds<kPair>(query, table, at), threshold);
      if (!query.both_ways || !WorthReading(mask)) continue;
      Prefetch(table.envelope.low + at, block_codes);
      Prefetch(table.envelope.high + at, block_codes);
    }
    for (size_t i = 0; i < size; ++i) {
      BlockMask mask = masks[i];
      if (query.both_ways && WorthReading(mask)) {
        const size_t at = mask.block * block_codes;
        const BlockBounds reverse = MeanBounds<kPair>(query, query.paa.points, table.envelope, at);
        mask.entries &= Raise(bounds[i].data(), reverse, threshold);
      }
      count += WriteCandidates(mask, bounds[i].data(), out + count);
    }
  }
  return count;
}

size_t PaaBounds(const PaaQueryView& query, const Paa& table, std::span<const BlockMask> blocks,
                 float threshold, Candidate* out) {
  return query.pair == PairCost::kSquared
             ? PruneBlocks<PairCost::kSquared>(query, table, blocks, threshold, out)
             : PruneBlocks<PairCost::kAbsolute>(query, table, blocks, threshold, out);
}

}  // namespace warpkin::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpkin::core {

HWY_EXPORT(PaaBounds);

size_t PruneByPaa(const PaaQueryView& query, const Paa& table, std::span<const BlockMask> blocks,
                  float threshold, Candidate* out) {
  return HWY_DYNAMIC_DISPATCH(PaaBounds)(query, table, blocks, threshold, out);
}

}  // namespace warpkin::core
#endif
