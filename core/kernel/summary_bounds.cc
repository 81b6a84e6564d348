#include "core/kernel/summary_bounds.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernel/summary_bounds.cc"
#include "hwy/foreach_target.h"  // Must precede highway.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace warpkin::core::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

#include "core/kernel/intervals.inc"
#include "core/kernel/sum_bound.inc"

constexpr size_t kBlockVectors = kSummaryBlock / kFloatLanes;
using BlockBounds = std::array<Floats, kBlockVectors>;

// One direction's bounds for the entries of the block that starts at `at`.
template <PairCost kPair>
HWY_INLINE BlockBounds MeanBounds(const SummaryQuery& query, Intervals wanted, Intervals table,
                                  size_t at) {
  const auto repeat_two = [](const Level* two) HWY_ATTR {
    uint32_t both = 0;
    std::memcpy(&both, two, sizeof both);
    return hn::BitCast(kLevels, hn::Set(hn::ScalableTag<uint32_t>(), both));
  };
  BlockBounds sums;
  sums.fill(hn::Zero(kFloats));
  for (int piece = 0; piece < query.pieces; piece += 2) {
    const Floats weight = hn::Set(kFloats, piece < kEndPieces ? 1 : query.weight);
    const Ends ends{repeat_two(wanted.low + piece), repeat_two(wanted.high + piece)};
    for (size_t v = 0; v < kBlockVectors; ++v, at += kLevelLanes) {
      sums[v] = hn::MulAdd(Costs<kPair>(Apart(LoadEnds(table, at), ends)), weight, sums[v]);
    }
  }
  return sums;
}

HWY_INLINE BlockBounds SumBounds(const SummaryQuery& query, Intervals table, size_t at) {
  const hn::ScalableTag<int32_t> words;
  const auto first = [&](Levels two) HWY_ATTR {
    return hn::ConvertTo(kFloats, hn::And(hn::BitCast(words, two), hn::Set(words, 0xFFFF)));
  };
  const auto second = [&](Levels two) HWY_ATTR {
    return hn::ConvertTo(kFloats, hn::ShiftRight<16>(hn::BitCast(words, two)));
  };
  std::array<SumBound, kBlockVectors> sums;
  sums.fill({hn::Zero(kFloats), hn::Zero(kFloats), hn::Zero(kFloats)});
  for (int piece = 0; piece < query.pieces; piece += 2) {
    for (size_t v = 0; v < kBlockVectors; ++v, at += kLevelLanes) {
      const Ends means = LoadEnds(table, at);
      sums[v].Step(query.steps[piece], first(means.low), first(means.high));
      sums[v].Step(query.steps[piece + 1], second(means.low), second(means.high));
    }
  }
  BlockBounds bounds;
  for (size_t v = 0; v < kBlockVectors; ++v) bounds[v] = sums[v].cost;
  return bounds;
}

// Raises `bounds` to `others`, and returns the entries that are within the limit.
HWY_INLINE uint32_t Raise(float* bounds, const BlockBounds& others, float limit) {
  uint32_t within = 0;
  for (size_t v = 0; v < kBlockVectors; ++v) {
    float* const part = bounds + v * kFloatLanes;
    const Floats bound = hn::Max(hn::Load(kFloats, part), others[v]);
    hn::Store(bound, kFloats, part);
    uint64_t bits = 0;
    hn::StoreMaskBits(kFloats, hn::Le(bound, hn::Set(kFloats, limit)),
                      reinterpret_cast<uint8_t*>(&bits));
    within |= static_cast<uint32_t>(bits) << (v * kFloatLanes);
  }
  return within;
}

template <PairCost kPair>
size_t SiftBlocks(const SummaryQuery& query, const Summary& table,
                  std::span<const BlockMask> blocks, float limit, Candidate* out) {
  // A block's summaries take as long to read as a few whole rows.
  constexpr int kWorthReading = 3;
  constexpr size_t kGroup = 16;
  const size_t block_size = static_cast<size_t>(query.pieces) * kSummaryBlock;
  const size_t ahead = Ahead(block_size, 2);
  const auto worth_reading = [](BlockMask mask) {
    return std::popcount(mask.entries) >= kWorthReading;
  };
  size_t count = 0;
  // A group's second direction is fetched while its first is computed.
  for (size_t first = 0; first < blocks.size(); first += kGroup) {
    const size_t size = std::min(kGroup, blocks.size() - first);
    std::array<BlockMask, kGroup> masks;
    HWY_ALIGN std::array<std::array<float, kSummaryBlock>, kGroup> bounds;
    for (size_t i = 0; i < size; ++i) {
      const BlockMask later = blocks[std::min(first + i + ahead, blocks.size() - 1)];
      if (worth_reading(later)) Prefetch(table.points.low + later.block * block_size, block_size);
      BlockMask& mask = masks[i] = blocks[first + i];
      bounds[i].fill(mask.bound);
      if (!worth_reading(mask)) continue;
      const size_t at = mask.block * block_size;
      mask.entries &=
          Raise(bounds[i].data(),
                query.steps != nullptr
                    ? SumBounds(query, table.points, at)
                    : MeanBounds<kPair>(query, query.summary.envelope, table.points, at),
                limit);
      if (!query.both_ways || !worth_reading(mask)) continue;
      Prefetch(table.envelope.low + at, block_size);
      Prefetch(table.envelope.high + at, block_size);
    }
    for (size_t i = 0; i < size; ++i) {
      const int block = masks[i].block;
      uint32_t entries = masks[i].entries;
      if (query.both_ways && worth_reading(masks[i])) {
        entries &= Raise(
            bounds[i].data(),
            MeanBounds<kPair>(query, query.summary.points, table.envelope, block * block_size),
            limit);
      }
      for (; entries != 0; entries &= entries - 1) {
        const int entry = std::countr_zero(entries);
        out[count++] = {bounds[i][entry], block * kSummaryBlock + entry};
      }
    }
  }
  return count;
}

size_t Summaries(const SummaryQuery& query, const Summary& table, std::span<const BlockMask> blocks,
                 float limit, Candidate* out) {
  return query.pair == PairCost::kSquared
             ? SiftBlocks<PairCost::kSquared>(query, table, blocks, limit, out)
             : SiftBlocks<PairCost::kAbsolute>(query, table, blocks, limit, out);
}

}  // namespace warpkin::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpkin::core {

HWY_EXPORT(Summaries);

size_t SiftSummaries(const SummaryQuery& query, const Summary& table,
                     std::span<const BlockMask> blocks, float limit, Candidate* out) {
  return HWY_DYNAMIC_DISPATCH(Summaries)(query, table, blocks, limit, out);
}

}  // namespace warpkin::core
#endif
