#include "core/kernel/bounds.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernel/bounds.cc"
#include "hwy/foreach_target.h"  // Must precede highway.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace warpkin::core::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<Level> kLevels;
constexpr hn::ScalableTag<float> kFloats;
constexpr size_t kLevelLanes = hn::MaxLanes(kLevels);
constexpr size_t kFloatLanes = hn::MaxLanes(kFloats);
using Levels = hn::Vec<decltype(kLevels)>;
using Floats = hn::Vec<decltype(kFloats)>;

#include "core/kernel/sum_bound.inc"

struct Ends {
  Levels low;
  Levels high;
};

HWY_INLINE Ends LoadEnds(Intervals intervals, size_t at) {
  return {hn::LoadU(kLevels, intervals.low + at), hn::LoadU(kLevels, intervals.high + at)};
}

HWY_INLINE Levels Apart(Ends a, Ends b) {
  return hn::Or(hn::SaturatedSub(a.low, b.high), hn::SaturatedSub(b.low, a.high));
}

// Each float lane gets the costs of two neighbouring gaps.
template <PairCost kPair>
HWY_INLINE Floats Costs(Levels gaps) {
  const hn::ScalableTag<int16_t> shorts;
  const hn::ScalableTag<int32_t> ints;
  const auto a = hn::BitCast(shorts, gaps);
  const auto b = kPair == PairCost::kSquared ? a : hn::Set(shorts, 1);
  auto odd = hn::Zero(ints);
  const auto even = hn::ReorderWidenMulAccumulate(ints, a, b, hn::Zero(ints), odd);
  return hn::ConvertTo(kFloats, hn::RearrangeToOddPlusEven(even, odd));
}

// Starts to fetch a run of levels. The CPU follows a long one by itself.
HWY_INLINE void Prefetch(const Level* levels, size_t size) {
  constexpr size_t kLine = 64 / sizeof(Level);
  size = std::min(size, 16 * kLine);
  for (size_t at = 0; at < size; at += kLine) __builtin_prefetch(levels + at);
  if (size > 0) __builtin_prefetch(levels + size - 1);
}

// How many runs of `size` levels to fetch ahead, so that memory has the time to answer.
HWY_INLINE size_t Ahead(size_t size, size_t least) {
  return std::clamp<size_t>(1536 / std::max<size_t>(size, 1), least, 24);
}

HWY_INLINE float Total(Floats sums) { return hn::GetLane(hn::SumOfLanes(kFloats, sums)); }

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
      bounds[i] = {};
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
      auto [block, entries] = masks[i];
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

HWY_EXPORT(Summaries);
HWY_EXPORT(Forward);
HWY_EXPORT(Reverse);

size_t SiftSummaries(const SummaryQuery& query, const Summary& table,
                     std::span<const BlockMask> blocks, float limit, Candidate* out) {
  return HWY_DYNAMIC_DISPATCH(Summaries)(query, table, blocks, limit, out);
}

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
