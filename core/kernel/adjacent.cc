#include "core/kernel/adjacent.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <tuple>
#include <type_traits>
#include <vector>

#include "common/status_macros.h"
#include "core/kernel/lanes.h"
#include "core/measure/traits.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernel/adjacent.cc"
#include "hwy/foreach_target.h"  // Must precede highway.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace warpkin::core::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

#include "core/kernel/cell_costs.inc"

constexpr hn::ScalableTag<double> kEachStart;
using OfStarts = hn::Vec<decltype(kEachStart)>;

// The mean of term(i) over the points, summed in the order of Prepare.
template <class Term>
HWY_INLINE OfStarts MeanOverPoints(int length, Term term) {
  constexpr int kSums = 8;
  std::array<OfStarts, kSums> sums;
#pragma GCC unroll 8
  for (int k = 0; k < kSums; ++k) sums[k] = hn::Zero(kEachStart);
  int i = 0;
  for (; i + kSums <= length; i += kSums) {
#pragma GCC unroll 8
    for (int k = 0; k < kSums; ++k) sums[k] = hn::Add(sums[k], term(i + k));
  }
  OfStarts total = hn::Zero(kEachStart);
  for (; i < length; ++i) total = hn::Add(total, term(i));
#pragma GCC unroll 8
  for (int k = 0; k < kSums; ++k) total = hn::Add(total, sums[k]);
  return hn::Div(total, hn::Set(kEachStart, length));
}

// Prepares one channel, and sets the deviations that it divided by.
void PrepareStarts(const double* values, int length, Normalize normalize, double* out,
                   double* deviations) {
  for (size_t start = 0; start < kAdjacentCount; start += hn::Lanes(kEachStart)) {
    const double* const points = values + start;
    OfStarts origin = hn::Zero(kEachStart);
    OfStarts mean = origin;
    OfStarts deviation = hn::Set(kEachStart, 1);
    const auto shifted = [&](ptrdiff_t i) HWY_ATTR {
      return hn::Sub(hn::LoadU(kEachStart, points + i), origin);
    };
    const auto centred = [&](ptrdiff_t i) HWY_ATTR { return hn::Sub(shifted(i), mean); };
    const auto square = [&](ptrdiff_t i) HWY_ATTR { return hn::Mul(centred(i), centred(i)); };
    if (normalize != Normalize::kNone) {
      origin = hn::LoadU(kEachStart, points);
      mean = MeanOverPoints(length, shifted);
    }
    if (normalize == Normalize::kZ) deviation = hn::Sqrt(MeanOverPoints(length, square));
    hn::StoreU(deviation, kEachStart, deviations + start);
    for (ptrdiff_t i = 0; i < length; ++i) {
      hn::Store(hn::Div(centred(i), deviation), kEachStart, out + i * kAdjacentCount + start);
    }
  }
}

// The matrices of four vectors of pairs, whose chains of dependencies overlap in the CPU. Rows and
// columns count from 1. Only the latest row is kept.
template <class Rule, bool kOneChannel>
class AdjacentMatrices : CellCosts<Rule, double, kOneChannel> {
  using Base = CellCosts<Rule, double, kOneChannel>;
  using Base::Get, Base::Infinity, Base::Put, Base::Splat;
  using Base::kLanes, Base::kTraits, Base::query_;
  using typename Base::V;

 public:
  static constexpr int kVectors = 4;

  // The query's values are the columns. `cells` has room for a row.
  AdjacentMatrices(const LaneQuery<double>& query, const double* rows, int radius, double* cells)
      : Base(query), rows_(rows), radius_(radius), cells_(cells) {}

  absl::Status Run(double* costs, Job& job) const {
    constexpr int kCellsBetweenPolls = 1 << 15;
    const int rows_between_polls = kCellsBetweenPolls / (2 * radius_ + 1) / Base::channels() + 1;
    SetRowZero();
    for (int row = 1; row <= query_.length; ++row) {
      ComputeRow(row);
      if (row % rows_between_polls == 0) WK_RETURN_IF_ERROR(job.Poll());
    }
    std::copy_n(cells_ + query_.length * kVectors * kLanes, kVectors * kLanes, costs);
    return absl::OkStatus();
  }

 private:
  // The v-th vector of a point, by channel. The first point stands in for the one before it.
  HWY_INLINE auto Point(const double* values, ptrdiff_t number, int v) const {
    const double* const first = values + (number - 1) * kAdjacentCount;
    const ptrdiff_t stride = ptrdiff_t{query_.length} * kAdjacentCount;
    return [=](int channel) HWY_ATTR { return Base::Get(first + channel * stride, v); };
  }
  HWY_INLINE auto PointBefore(const double* values, ptrdiff_t number, int v) const {
    return Point(values, std::max<ptrdiff_t>(number - 1, 1), v);
  }
  template <class A, class B>
  static HWY_INLINE auto Difference(A a, B b) {
    return [=](int channel) HWY_ATTR { return hn::Sub(a(channel), b(channel)); };
  }

  void SetRowZero() const {
    for (int v = 0; v < kVectors; ++v) {
      V skipped = Splat(0);
      Put(skipped, cells_, v);
      for (int column = 1; column <= query_.length; ++column) {
        const auto point = Point(query_.values, column, v);
        const V skip = Base::template SkipAtStart<kTraits.column_skip>(point);
        skipped = column <= radius_ ? Plus(skipped, skip) : Infinity();
        Put(skipped, cells_, column * kVectors + v);
      }
    }
  }

  template <class RowPoint>
  HWY_INLINE V Cell(int row, RowPoint row_point, ptrdiff_t column, int v, V diagonal, V above,
                    V left) const {
    const auto column_point = Point(query_.values, column, v);
    const auto row_before = PointBefore(rows_, row, v);
    const auto column_before = PointBefore(query_.values, column, v);
    const auto apart = Difference(row_point, column_point);
    V pair = Base::Cost(apart);
    if constexpr (kTraits.pairs_lines) {
      if (row > 1) pair = Plus(pair, Base::Cost(Difference(row_before, column_before)));
      pair = Plus(pair, Splat(2 * query_.stiffness * static_cast<double>(std::abs(column - row))));
    }
    return Rule::template Cell<V>(
        {.diagonal = diagonal,
         .above = above,
         .left = left,
         .pair = pair,
         .row_skip = Base::template Skip<kTraits.row_skip>(
             row_point, Difference(row_point, row_before), apart),
         .column_skip = Base::template Skip<kTraits.column_skip>(
             column_point, Difference(column_before, column_point), apart),
         .penalty = Splat(query_.penalty)});
  }

  HWY_INLINE void ComputeRow(int row) const {
    const AdjacentMatrices self = *this;  // A vector store may seem to change any member.
    const ptrdiff_t from = std::max(1, row - radius_);
    const ptrdiff_t to = std::min(query_.length, row + radius_);
    std::array<V, kVectors> points;  // Of the first channel.
    std::array<V, kVectors> diagonal;
    std::array<V, kVectors> left;
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) {
      const auto point = Point(rows_, row, v);
      points[v] = point(0);
      diagonal[v] = Get(cells_, (from - 1) * kVectors + v);
      const V skip = Base::template SkipAtStart<kTraits.row_skip>(point);
      left[v] = row <= radius_ ? Plus(diagonal[v], skip) : Infinity();
      Put(left[v], cells_, (from - 1) * kVectors + v);
    }
    for (ptrdiff_t column = from; column <= to; ++column) {
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v) {
        const auto row_point = [&](int channel) HWY_ATTR {
          return channel == 0 ? points[v] : self.Point(self.rows_, row, v)(channel);
        };
        const V above = Get(self.cells_, column * kVectors + v);
        left[v] = self.Cell(row, row_point, column, v, diagonal[v], above, left[v]);
        diagonal[v] = above;
        Put(left[v], self.cells_, column * kVectors + v);
      }
    }
  }

  const double* rows_;
  int radius_;
  double* cells_;  // [column][vector]
};

absl::Status CostsOfStarts(LaneQuery<double> query, const double* rows, int radius, double* cells,
                           double* costs, Job& job) {
  const double* const columns = query.values;
  for (size_t start = 0; start < kAdjacentCount; start += 4 * hn::Lanes(kEachStart)) {
    query.values = columns + start;
    WK_RETURN_IF_ERROR(WithRule(query.measure.index(), [&]<class Rule>(Rule) HWY_ATTR {
      using OneChannel = AdjacentMatrices<Rule, true>;
      using AnyChannels = AdjacentMatrices<Rule, false>;
      return query.channels == 1
                 ? OneChannel(query, rows + start, radius, cells).Run(costs + start, job)
                 : AnyChannels(query, rows + start, radius, cells).Run(costs + start, job);
    }));
  }
  return absl::OkStatus();
}

}  // namespace warpkin::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpkin::core {

HWY_EXPORT(PrepareStarts);
HWY_EXPORT(CostsOfStarts);

void AdjacentSubsequences::Prepare(ValuesView values, int length, Normalize normalize) {
  length_ = length;
  channels_ = values.channels;
  const size_t channel_size = static_cast<size_t>(length) * kAdjacentCount;
  double* out = points_.Reserve(channel_size * channels_);
  for (int channel = 0; channel < channels_; ++channel, out += channel_size) {
    const std::span<const double> points = values.channel(channel);
    std::array<double, kAdjacentCount> deviations;
    HWY_DYNAMIC_DISPATCH(PrepareStarts)(points.data(), length, normalize, out, deviations.data());
    for (size_t start = 0; start < kAdjacentCount; ++start) {
      // Prepare has a way of its own with subsequences that are flat, or whose squares underflow.
      if (deviations[start] >= 0x1p-300) continue;
      const Values alone = core::Prepare({points.subspan(start, length)}, length, normalize);
      for (size_t i = 0; i < alone.data.size(); ++i)
        out[i * kAdjacentCount + start] = alone.data[i];
    }
  }
}

absl::Status AdjacentDistances(const Comparison& comparison, const AdjacentSubsequences& a,
                               const AdjacentSubsequences& b,
                               std::span<double, kAdjacentCount> distances,
                               AlignedArray<double>& scratch, Job& job) {
  const int length = a.length();
  const std::vector<double> gaps(a.channels(), comparison.ValueOf(ParameterRole::kGapValue));
  const LaneQuery<double> query{.measure = comparison.measure,
                                .values = a.points(),
                                .length = length,
                                .channels = a.channels(),
                                .tolerance = comparison.ValueOf(ParameterRole::kTolerance),
                                .gaps = gaps.data(),
                                .penalty = comparison.StepPenalty(),
                                .stiffness = comparison.ValueOf(ParameterRole::kStiffness)};
  const int radius = BandFor(comparison, length, length).before;
  double* const cells = scratch.Reserve(static_cast<size_t>(length + 1) * kAdjacentCount);
  WK_RETURN_IF_ERROR(
      HWY_DYNAMIC_DISPATCH(CostsOfStarts)(query, b.points(), radius, cells, distances.data(), job));
  for (double& cost : distances) cost = comparison.measure.traits().distance(cost, length, length);
  return absl::OkStatus();
}

}  // namespace warpkin::core
#endif
