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
    const Ends ends{repeat_two(wanted.low + paa_segment), repeat_two(wanted.high + paa_segment)};
    for (size_t v = 0; v < kBlockVectors; ++v, at += kCodeLanes) {
      sums[v] = hn::MulAdd(Costs<kPair>(Apart(LoadEnds(table, at), ends)), weight, sums[v]);
    }
  }
  return sums;
}

HWY_INLINE BlockBounds SumBounds(const PaaQueryView& query, Intervals table, size_t at) {
  const hn::ScalableTag<int32_t> words;
  const auto first = [&](Codes two) HWY_ATTR {
    return hn::ConvertTo(kFloats, hn::And(hn::BitCast(words, two), hn::Set(words, 0xFFFF)));
  };
  const auto second = [&](Codes two) HWY_ATTR {
    return hn::ConvertTo(kFloats, hn::ShiftRight<16>(hn::BitCast(words, two)));
  };
  std::array<SumBound, kBlockVectors> sums;
  sums.fill({hn::Zero(kFloats), hn::Zero(kFloats), hn::Zero(kFloats)});
  for (int paa_segment = 0; paa_segment < query.paa_segments; paa_segment += 2) {
    for (size_t v = 0; v < kBlockVectors; ++v, at += kCodeLanes) {
      const Ends means = LoadEnds(table, at);
      sums[v].Step(query.steps[paa_segment], first(means.low), first(means.high));
      sums[v].Step(query.steps[paa_segment + 1], second(means.low), second(means.high));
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

template <PairCost kPair>
size_t PruneBlocks(const PaaQueryView& query, const Paa& table, std::span<const BlockMask> blocks,
                   float threshold, Candidate* out) {
  // A block's summaries take as long to read as a few whole rows.
  constexpr int kWorthReading = 3;
  constexpr size_t kGroup = 16;
  const size_t block_size = static_cast<size_t>(query.paa_segments) * kBlockSize;
  const size_t ahead = Ahead(block_size, 2);
  const auto worth_reading = [](BlockMask mask) {
    return std::popcount(mask.entries) >= kWorthReading;
  };
  size_t count = 0;
  // A group's second direction is fetched while its first is computed.
  for (size_t first = 0; first < blocks.size(); first += kGroup) {
    const size_t size = std::min(kGroup, blocks.size() - first);
    std::array<BlockMask, kGroup> masks;
    HWY_ALIGN std::array<std::array<float, kBlockSize>, kGroup> bounds;
    for (size_t i = 0; i < size; ++i) {
      const BlockMask later = blocks[std::min(first + i + ahead, blocks.size() - 1)];
      if (worth_reading(later)) Prefetch(table.points.low + later.block * block_size, block_size);
      BlockMask& mask = masks[i] = blocks[first + i];
      bounds[i].fill(mask.bound);
      if (!worth_reading(mask)) continue;
      const size_t at = mask.block * block_size;
      mask.entries &= Raise(bounds[i].data(),
                            query.steps != nullptr
                                ? SumBounds(query, table.points, at)
                                : MeanBounds<kPair>(query, query.paa.envelope, table.points, at),
                            threshold);
      if (!query.both_ways || !worth_reading(mask)) continue;
      Prefetch(table.envelope.low + at, block_size);
      Prefetch(table.envelope.high + at, block_size);
    }
    for (size_t i = 0; i < size; ++i) {
      const int block = masks[i].block;
      uint32_t entries = masks[i].entries;
      if (query.both_ways && worth_reading(masks[i])) {
        entries &=
            Raise(bounds[i].data(),
                  MeanBounds<kPair>(query, query.paa.points, table.envelope, block * block_size),
                  threshold);
      }
      for (; entries != 0; entries &= entries - 1) {
        const int entry = std::countr_zero(entries);
        out[count++] = {bounds[i][entry], block * kBlockSize + entry};
      }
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
