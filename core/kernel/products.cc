#include "core/kernel/products.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernel/products.cc"
#include "hwy/foreach_target.h"  // Must precede highway.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace warpkin::core::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

#include "core/kernel/intervals.inc"
#include "core/kernel/words.inc"

// The sums of a tile stay in registers: so many rows against two vectors of queries.
constexpr size_t kWordLanes = hn::MaxLanes(kWords);
constexpr size_t kTileRows = 4;
constexpr size_t kTileVectors = 2;

template <PairCost kPair>
HWY_INLINE void AddCross(Codes a, Codes b, ProductSums& sums) {
  if constexpr (kPair == PairCost::kSquared) {
    sums.Add(a, b);
  } else {
    sums.Add(hn::Min(a, b), hn::Set(kCodes, 1));
  }
}

template <PairCost kPair>
uint32_t CoarsenRow(std::span<const Code> codes, int shift, Code* out) {
  ProductSums self = ProductSums::Zero();
  for (size_t at = 0; at < codes.size(); at += kCodeLanes) {
    const auto in_row = hn::FirstN(kCodes, std::min(codes.size() - at, kCodeLanes));
    const Codes fine = hn::IfThenElseZero(in_row, hn::LoadU(kCodes, codes.data() + at));
    const Codes coarse = hn::ShiftRightSame(fine, shift);
    hn::StoreU(coarse, kCodes, out + at);
    AddCross<kPair>(coarse, coarse, self);
  }
  // The sum may wrap, and SumOfLanes adds signed numbers on some targets.
  std::array<uint32_t, kWordLanes> lanes{};
  hn::StoreU(self.Total(), kWords, lanes.data());
  return std::reduce(lanes.begin(), lanes.end());
}

template <PairCost kPair>
HWY_INLINE void PruneTile(const Panel& panel, size_t first_lane, const CoarseRows& rows,
                          size_t first_row, uint32_t* within) {
  std::array<std::array<ProductSums, kTileVectors>, kTileRows> cross;
#pragma GCC unroll 4
  for (size_t row = 0; row < kTileRows; ++row)
    cross[row] = {ProductSums::Zero(), ProductSums::Zero()};
  const Code* const codes = rows.codes + first_row * rows.stride;
#pragma GCC unroll 4
  for (size_t at = 0; at < rows.size; at += 2) {
    const Code* const lanes = panel.codes + at * kPanelWidth + 2 * first_lane;
    const std::array<Codes, kTileVectors> queries = {hn::LoadU(kCodes, lanes),
                                                     hn::LoadU(kCodes, lanes + kCodeLanes)};
#pragma GCC unroll 4
    for (size_t row = 0; row < kTileRows; ++row) {
      const Codes pair = RepeatPair(codes + row * rows.stride + at);
      AddCross<kPair>(queries[0], pair, cross[row][0]);
      AddCross<kPair>(queries[1], pair, cross[row][1]);
    }
  }
#pragma GCC unroll 4
  for (size_t row = 0; row < kTileRows; ++row) {
    const Words row_self = hn::Set(kWords, rows.selves[first_row + row]);
#pragma GCC unroll 2
    for (size_t v = 0; v < kTileVectors; ++v) {
      const size_t lane = first_lane + v * kWordLanes;
      const Words selves = hn::Add(row_self, hn::LoadU(kWords, panel.selves + lane));
      const Words costs = hn::Sub(selves, hn::ShiftLeft<1>(cross[row][v].Total()));
      const auto over = hn::Gt(costs, hn::LoadU(kWords, panel.limits + lane));
      within[first_row + row] &= ~(BitsOf(kWords, over) << lane);
    }
  }
}

template <PairCost kPair>
void PruneTiles(const Panel& panel, const CoarseRows& rows, uint32_t* within) {
  std::fill_n(within, kBlockSize, ~0U >> (kPanelWidth - panel.width));
  for (int lane = 0; lane < panel.width; lane += kTileVectors * kWordLanes) {
    for (int row = 0; row < rows.count; row += kTileRows) {
      PruneTile<kPair>(panel, lane, rows, row, within);
    }
  }
}

uint32_t CoarseCodes(PairCost pair, std::span<const Code> codes, int shift, Code* out) {
  return pair == PairCost::kSquared ? CoarsenRow<PairCost::kSquared>(codes, shift, out)
                                    : CoarsenRow<PairCost::kAbsolute>(codes, shift, out);
}

void ProductBounds(PairCost pair, const Panel& panel, const CoarseRows& rows, uint32_t* within) {
  if (pair == PairCost::kSquared) {
    PruneTiles<PairCost::kSquared>(panel, rows, within);
  } else {
    PruneTiles<PairCost::kAbsolute>(panel, rows, within);
  }
}

}  // namespace warpkin::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpkin::core {

HWY_EXPORT(CoarseCodes);
HWY_EXPORT(ProductBounds);

uint32_t Coarsen(PairCost pair, std::span<const Code> codes, int shift, Code* out) {
  return HWY_DYNAMIC_DISPATCH(CoarseCodes)(pair, codes, shift, out);
}

void PruneByProducts(PairCost pair, const Panel& panel, const CoarseRows& rows, uint32_t* within) {
  HWY_DYNAMIC_DISPATCH(ProductBounds)(pair, panel, rows, within);
}

}  // namespace warpkin::core
#endif
