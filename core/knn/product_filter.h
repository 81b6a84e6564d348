#pragma once

#include <array>
#include <bit>
#include <vector>

#include "core/base/aligned_array.h"
#include "core/index/quantized_rows.h"
#include "core/kernel/products.h"

namespace warpkin::core {

// Stands in for LB_Keogh under a lock-step measure, for many queries at once: it keeps every row
// that LB_Keogh keeps, and few more. One thread uses it.
//
// Codes lose their s lowest bits, so that costs near the threshold fit 32 bits. That moves a
// difference by less than 2^s codes. So by the triangle inequality it moves a sum of n absolute
// differences by at most n·(2^s − 1), and the root of a sum of squares by √n·(2^s − 1).
class ProductFilter {
 public:
  // Borrows the rows, which must be of one length. Thresholds are in the units of bounds, and none
  // will be above `highest`, which must be finite.
  void Start(PairCost pair, const QuantizedRows& rows, int queries, float highest);

  // `codes` are as many as a row's, and have a vector of readable padding.
  void SetQuery(int query, const Code* codes);
  // A negative one counts as 0.
  void SetThreshold(int query, float threshold);

  // Calls keep(query, row) for each of the block's `entries` that may be within a query's
  // threshold. Meanwhile it can fetch the next block, if that is whole.
  template <class Keep>
  void Scan(int block, uint32_t entries, bool fetch_next, const Keep& keep) {
    const CoarseRows rows = Load(block, entries);
    std::array<uint32_t, kBlockSize> within;
    for (int first = 0; first < queries_; first += kPanelWidth) {
      if (fetch_next) Prefetch(block + 1, first);
      PruneByProducts(pair_, PanelFrom(first), rows, within.data());
      for (int i = 0; i < rows.count; ++i) {
        for (uint32_t lanes = within[i]; lanes != 0; lanes &= lanes - 1) {
          keep(first + std::countr_zero(lanes), loaded_[i]);
        }
      }
    }
  }

 private:
  CoarseRows Load(int block, uint32_t entries);
  void Prefetch(int block, int first) const;
  Panel PanelFrom(int first) const;
  double Root(double cost) const;
  double Power(double root) const;

  PairCost pair_ = PairCost::kSquared;
  const QuantizedRows* rows_ = nullptr;
  int queries_ = 0;
  int shift_ = 0;
  size_t stride_ = 0;
  AlignedArray<Code> panels_;
  std::vector<uint32_t> query_selves_;
  std::vector<uint32_t> limits_;
  AlignedArray<Code> coarse_;  // The rows of a block.
  std::array<uint32_t, kBlockSize> row_selves_ = {};
  std::array<int, kBlockSize> loaded_ = {};  // Which rows they are.
};

}  // namespace warpkin::core
