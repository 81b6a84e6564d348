#include "core/knn/product_filter.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace warpkin::core {
namespace {

// A cost that wraps around passes needlessly at worst, and must be eight times the threshold.
constexpr double kHighestLimit = 0x1p29;
constexpr int kMostShift = 14;

size_t RoundUp(size_t count, size_t unit) { return (count + unit - 1) / unit * unit; }

}  // namespace

void ProductFilter::Start(PairCost pair, const QuantizedRows& rows, int queries, float highest) {
  pair_ = pair;
  rows_ = &rows;
  queries_ = queries;
  shift_ = 0;
  while (shift_ < kMostShift && highest > kHighestLimit * Power(std::ldexp(1, shift_))) ++shift_;
  stride_ = RoundUp(rows.row_size(), kVectorBytes / sizeof(Code));
  const size_t lanes = RoundUp(queries, kPanelWidth);
  panels_.Reserve(lanes * stride_);
  query_selves_.resize(lanes);
  limits_.resize(lanes);
  coarse_.Reserve(kBlockSize * stride_);
}

void ProductFilter::SetQuery(int query, const Code* codes) {
  const size_t size = rows_->row_size();
  query_selves_[query] = Coarsen(pair_, {codes, size}, shift_, coarse_.data());
  const auto lane = static_cast<size_t>(query % kPanelWidth);
  Code* const to = panels_.data() + (query - lane) * stride_ + 2 * lane;
  for (size_t at = 0; at < size; at += 2)
    std::copy_n(coarse_.data() + at, 2, to + at * kPanelWidth);
}

void ProductFilter::SetThreshold(int query, float threshold) {
  const double unit = std::ldexp(1, shift_);
  const double margin = Root(static_cast<double>(rows_->row_size())) * (unit - 1);
  // The 1 covers float64's rounding.
  const double limit = Power((Root(std::max(threshold, 0.0F)) + margin) / unit) + 1;
  limits_[query] =
      static_cast<uint32_t>(std::min<double>(limit, std::numeric_limits<uint32_t>::max()));
}

CoarseRows ProductFilter::Load(int block, uint32_t entries) {
  const size_t size = rows_->row_size();
  int count = 0;
  for (; entries != 0; entries &= entries - 1, ++count) {
    const int row = block * kBlockSize + std::countr_zero(entries);
    loaded_[count] = row;
    row_selves_[count] = Coarsen(pair_, {rows_->values + row * size, size}, shift_,
                                 coarse_.data() + count * stride_);
  }
  return {.count = count,
          .size = size,
          .stride = stride_,
          .codes = coarse_.data(),
          .selves = row_selves_.data()};
}

// Each panel fetches its share of the block, so that memory and arithmetic overlap.
void ProductFilter::Prefetch(int block, int first) const {
  constexpr size_t kLine = 64 / sizeof(Code);
  const size_t size = rows_->row_size() * kBlockSize;
  const size_t end = size * std::min(first + kPanelWidth, queries_) / queries_;
  for (size_t at = size * first / queries_; at < end; at += kLine) {
    __builtin_prefetch(rows_->values + block * size + at);
  }
}

Panel ProductFilter::PanelFrom(int first) const {
  return {.width = std::min(kPanelWidth, queries_ - first),
          .codes = panels_.data() + first * stride_,
          .selves = &query_selves_[first],
          .limits = &limits_[first]};
}

double ProductFilter::Root(double cost) const {
  return pair_ == PairCost::kSquared ? std::sqrt(cost) : cost;
}

double ProductFilter::Power(double root) const {
  return pair_ == PairCost::kSquared ? root * root : root;
}

}  // namespace warpkin::core
