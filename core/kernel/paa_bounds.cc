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
#include "core/kernel/words.inc"

constexpr size_t kBlockVectors = kBlockSize / kFloatLanes;
using BlockBounds = std::array<Floats, kBlockVectors>;

// One direction's bounds for the entries of the block that starts at `at`. Sums wrap around at 2³²,
// which only lowers a bound, and takes means that lie a third of the codes' range apart throughout.
template <PairCost kPair>
HWY_INLINE BlockBounds MeanBounds(const PaaQueryView& query, Intervals wanted, Intervals table,
                                  size_t at) {
  const auto costs = [&](int paa_segment, size_t v) HWY_ATTR {
    const Ends ends = LoadEnds(table, at + paa_segment * size_t{kBlockSize} + v * kCodeLanes);
    const Codes low = hn::Max(ends.low, RepeatPair(wanted.low + paa_segment));
    const Codes high = hn::Min(ends.high, RepeatPair(wanted.high + paa_segment));
    const Codes apart = hn::SaturatedSub(low, high);
    return Products(apart, kPair == PairCost::kSquared ? apart : hn::Set(kCodes, 1));
  };
  std::array<Words, kBlockVectors> sums;
  sums.fill(hn::Zero(kWords));
#pragma GCC unroll 4
  for (int paa_segment = kEndPoints; paa_segment < query.paa_segments; paa_segment += 2) {
    for (size_t v = 0; v < kBlockVectors; ++v) sums[v] = hn::Add(sums[v], costs(paa_segment, v));
  }
  BlockBounds bounds;
  for (size_t v = 0; v < kBlockVectors; ++v) {
    const Floats halves = hn::ConvertTo(kFloats, hn::BitCast(kInts, hn::ShiftRight<1>(sums[v])));
    const Floats of_ends = hn::ConvertTo(kFloats, hn::BitCast(kInts, costs(0, v)));
    bounds[v] = hn::MulAdd(halves, hn::Set(kFloats, 2 * query.weight), of_ends);
  }
  return bounds;
}

// The first and the second code of each word.
HWY_INLINE Floats First(Codes two) {
  return hn::ConvertTo(kFloats, hn::And(hn::BitCast(kInts, two), hn::Set(kInts, 0xFFFF)));
}
HWY_INLINE Floats Second(Codes two) {
  return hn::ConvertTo(kFloats, hn::ShiftRight<16>(hn::BitCast(kInts, two)));
}

// The bounds under CappedTerms for the same entries.
HWY_INLINE BlockBounds CappedBounds(const PaaQueryView& query, const Paa& table, size_t at) {
  constexpr float kRounding = 1 - 0x1p-16F;  // Covers float32's, since counts have no margin.
  const auto repeat = [](Intervals intervals, int paa_segment) HWY_ATTR {
    return Ends{.low = RepeatPair(intervals.low + paa_segment),
                .high = RepeatPair(intervals.high + paa_segment)};
  };
  const Codes cap = hn::Set(kCodes, query.capped.cap);
  BlockBounds bounds;
  bounds.fill(hn::Zero(kFloats));
  for (int paa_segment = kEndPoints; paa_segment < query.paa_segments; paa_segment += 2) {
    const Ends wanted = repeat(query.paa.envelope, paa_segment);
    const Ends narrowest = repeat(query.capped.narrowest, paa_segment);
    for (size_t v = 0; v < kBlockVectors; ++v) {
      const size_t place = at + paa_segment * size_t{kBlockSize} + v * kCodeLanes;
      const Codes apart = Apart(LoadEnds(table.points, place), wanted);
      const Ends envelope = LoadEnds(table.envelope, place);
      const Codes above = hn::SaturatedSub(envelope.high, narrowest.high);
      const Codes below = hn::SaturatedSub(narrowest.low, envelope.low);
      const Codes farthest = hn::Max(hn::Max(above, below), cap);
      bounds[v] = hn::Add(bounds[v], hn::Div(First(apart), First(farthest)));
      bounds[v] = hn::Add(bounds[v], hn::Div(Second(apart), Second(farthest)));
    }
  }
  const Floats weight =
      hn::Set(kFloats, query.weight * static_cast<float>(query.capped.cap) * kRounding);
  for (Floats& bound : bounds) bound = hn::Mul(bound, weight);
  return bounds;
}

// The running-sum bounds for the same entries.
HWY_INLINE BlockBounds SumBounds(const PaaQueryView& query, Intervals table, size_t at) {
  std::array<SumBound, kBlockVectors> sums;
  const Floats zero = hn::Zero(kFloats);
  sums.fill({.low = zero, .high = zero, .cost = zero});
  for (int paa_segment = 0; paa_segment < query.paa_segments; paa_segment += 2) {
    for (size_t v = 0; v < kBlockVectors; ++v) {
      const Ends means = LoadEnds(table, at);
      sums[v].Step(query.steps[paa_segment], First(means.low), First(means.high));
      sums[v].Step(query.steps[paa_segment + 1], Second(means.low), Second(means.high));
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
    within |= BitsOf(kFloats, hn::Le(bound, hn::Set(kFloats, threshold))) << (v * kFloatLanes);
  }
  return within;
}

// A block's PAA takes as long to read as a few whole rows.
HWY_INLINE bool WorthReading(const PaaQueryView& query, BlockMask mask) {
  constexpr int kFewestEntries = 3;
  return query.paa_segments > 0 && std::popcount(mask.entries) >= kFewestEntries;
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
  if (query.capped.cap > 0) return CappedBounds(query, table, at);
  if (table.points.low == table.points.high) {  // Spelled out, it takes half the loads.
    return MeanBounds<kPair>(query, query.paa.envelope, Intervals::Points(table.points.low), at);
  }
  return MeanBounds<kPair>(query, query.paa.envelope, table.points, at);
}

template <PairCost kPair>
size_t PruneBlocks(const PaaQueryView& query, const Paa& table, std::span<const BlockMask> blocks,
                   float threshold, Candidate* out) {
  constexpr size_t kGroup = 16;
  const size_t block_codes = static_cast<size_t>(query.paa_segments) * kBlockSize;
  const size_t ahead = PrefetchDistance(block_codes, /*least=*/2);
  const auto prefetch_envelopes = [&](BlockMask mask) HWY_ATTR {
    Prefetch(table.envelope.low + mask.block * block_codes, block_codes);
    Prefetch(table.envelope.high + mask.block * block_codes, block_codes);
  };
  size_t count = 0;
  // Blocks go in groups, so that their envelopes are fetched while the forward bounds are computed.
  for (size_t first = 0; first < blocks.size(); first += kGroup) {
    const size_t size = std::min(kGroup, blocks.size() - first);
    std::array<BlockMask, kGroup> masks;
    HWY_ALIGN std::array<std::array<float, kBlockSize>, kGroup> bounds;
    for (size_t i = 0; i < size; ++i) {
      const BlockMask later = blocks[std::min(first + i + ahead, blocks.size() - 1)];
      if (WorthReading(query, later)) {
        Prefetch(table.points.low + later.block * block_codes, block_codes);
        if (query.capped.cap > 0) prefetch_envelopes(later);
      }
      BlockMask& mask = masks[i];
      mask = blocks[first + i];
      bounds[i].fill(mask.bound);
      if (!WorthReading(query, mask)) continue;
      const size_t at = mask.block * block_codes;
      mask.entries &= Raise(bounds[i].data(), ForwardBounds<kPair>(query, table, at), threshold);
      if (query.both_ways && WorthReading(query, mask)) prefetch_envelopes(mask);
    }
    for (size_t i = 0; i < size; ++i) {
      BlockMask mask = masks[i];
      if (query.both_ways && WorthReading(query, mask)) {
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

// Keeps the tests that have an entry left after bounds(query), and calls step() before each.
template <class Bounds, class Step>
HWY_INLINE std::span<BlockTest> Narrow(std::span<BlockTest> tests, Bounds bounds, Step step) {
  size_t count = 0;
  for (BlockTest test : tests) {
    step();
    test.entries &= bounds(test);
    // Always written, and kept only if counted: a branch here would often be mispredicted.
    tests[count] = test;
    count += test.entries != 0 ? 1 : 0;
  }
  return tests.first(count);
}

template <PairCost kPair>
size_t PruneOneBlock(const Paa& table, int block, std::span<BlockTest> tests,
                     std::span<const CodeRun> wanted) {
  const size_t at = static_cast<size_t>(block) * tests[0].query->paa_segments * kBlockSize;
  // About half of the tests have a second pass.
  const size_t share = 2 * wanted.size() / (3 * tests.size()) + 1;
  const auto fetch = [&](size_t count) {
    count = std::min(count, wanted.size());
    for (const CodeRun run : wanted.first(count)) {
      for (size_t i = 0; i < run.size(); i += 64 / sizeof(Code)) __builtin_prefetch(&run[i]);
    }
    wanted = wanted.subspan(count);
  };
  const auto forward = [&](const BlockTest& test) HWY_ATTR {
    std::fill_n(test.bounds, kBlockSize, 0);
    return Raise(test.bounds, ForwardBounds<kPair>(*test.query, table, at), test.threshold);
  };
  const auto reverse = [&](const BlockTest& test) HWY_ATTR {
    const PaaQueryView& query = *test.query;
    if (!query.both_ways) return test.entries;
    const BlockBounds bounds = MeanBounds<kPair>(query, query.paa.points, table.envelope, at);
    return Raise(test.bounds, bounds, test.threshold);
  };
  const auto step = [&] { fetch(share); };
  tests = Narrow(Narrow(tests, forward, step), reverse, step);
  fetch(wanted.size());
  return tests.size();
}

size_t SharedPaaBounds(const Paa& table, int block, std::span<BlockTest> tests,
                       std::span<const CodeRun> wanted) {
  return tests[0].query->pair == PairCost::kSquared
             ? PruneOneBlock<PairCost::kSquared>(table, block, tests, wanted)
             : PruneOneBlock<PairCost::kAbsolute>(table, block, tests, wanted);
}

}  // namespace warpkin::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpkin::core {

HWY_EXPORT(PaaBounds);
HWY_EXPORT(SharedPaaBounds);

size_t PruneByPaa(const PaaQueryView& query, const Paa& table, std::span<const BlockMask> blocks,
                  float threshold, Candidate* out) {
  return HWY_DYNAMIC_DISPATCH(PaaBounds)(query, table, blocks, threshold, out);
}

size_t PruneBlockByPaa(const Paa& table, int block, std::span<BlockTest> tests,
                       std::span<const CodeRun> wanted) {
  if (tests.empty()) return 0;
  return HWY_DYNAMIC_DISPATCH(SharedPaaBounds)(table, block, tests, wanted);
}

}  // namespace warpkin::core
#endif
