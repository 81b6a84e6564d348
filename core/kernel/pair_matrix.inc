// The matrix of one pair, an anti-diagonal at a time. Included by lanes.cc for each instruction
// set.
//
// The band's diagonals are numbered from 0, its lower edge. An anti-diagonal crosses either the
// even or the odd ones, so there are two arrays of cells, and each is updated from the other in
// turn. Infinite padding around the series keeps paths inside the matrix. Skips that look back
// would make NaNs of it, so there the padding is finite and the first pair is set by hand.
template <class Rule, bool kOneChannel>
class PairMatrix : CellCosts<Rule, double, kOneChannel> {
  using Base = CellCosts<Rule, double, kOneChannel>;
  using Base::channels, Base::Get, Base::Infinity, Base::Put, Base::Splat;
  using Base::kLanes, Base::kTag, Base::kTraits, Base::query_;
  using typename Base::V;

 public:
  PairMatrix(const LaneQuery<double>& query, const Lane<double>& lane,
             AlignedArray<double>& scratch)
      : Base(query),
        rows_(lane.length),
        band_(lane.band),
        vectors_((band_.before + band_.after) / 2 / kLanes + 1),
        padding_(vectors_ * kLanes + 2),
        stride_(std::max(rows_, query.length) + 2 * padding_) {
    cells_ = scratch.Reserve(2 * (vectors_ * kLanes + stride_ * channels()));
    reversed_rows_ = cells_ + 2 * vectors_ * kLanes;
    columns_ = reversed_rows_ + stride_ * channels();
    for (ptrdiff_t channel = 0; channel < channels(); ++channel) {
      const double* rows = lane.values + channel * lane.stride;
      double* to = reversed_rows_ + channel * stride_;
      to = std::fill_n(to, padding_, kPadding);
      to = std::reverse_copy(rows, rows + rows_, to);
      std::fill_n(to, padding_, kPadding);

      to = columns_ + channel * stride_;
      to = std::fill_n(to, padding_, -kPadding);
      to = std::copy_n(query.values + channel * query.length, query.length, to);
      std::fill_n(to, padding_, -kPadding);
    }
  }

  absl::Status Run(double& cost, Job& job) {
    std::fill_n(cells_, 2 * vectors_ * kLanes, kInfinity);
    CellOn(band_.before) = kTraits.looks_back() ? FirstPair() : 0;
    const int begin = kTraits.looks_back() ? 3 : 1;
    const int end = rows_ + query_.length + 1;
    const int between_polls =
        2 * static_cast<int>(kCellsBetweenPolls / (vectors_ * channels()) / 2 + 1);
    for (int from = begin; from < end; from += between_polls) {
      if (from > begin) WK_RETURN_IF_ERROR(job.Poll());
      constexpr int kVectors = kOneChannel && !kTraits.lock_step ? kMostInRegisters : 0;
      Advance<kVectors>(from, std::min(end, from + between_polls));
    }
    cost = CellOn(band_.before + query_.length - rows_);
    return absl::OkStatus();
  }

 private:
  static constexpr double kInfinity = std::numeric_limits<double>::infinity();
  static constexpr double kPadding = kTraits.looks_back() ? 0 : kInfinity;
  static constexpr int kMostInRegisters = 6;

  double& CellOn(int diagonal) { return cells_[diagonal % 2 * vectors_ * kLanes + diagonal / 2]; }

  HWY_INLINE double FirstPair() const {
    return hn::GetLane(Base::Cost([&](int channel) HWY_ATTR {
      const ptrdiff_t at = channel * stride_ + padding_;
      return Splat(reversed_rows_[at + rows_ - 1] - columns_[at]);
    }));
  }

  // Computes the anti-diagonals whose row and column add up to `from` and on, up to `to`. A narrow
  // band stays in kVectors registers, since its time is that of the chain from step to step. Counts
  // kVectors down to the band's width; 0 serves any width, from memory.
  template <int kVectors>
  HWY_NOINLINE void Advance(int from, int to) const {
    if constexpr (kVectors > 0) {
      if (vectors_ != kVectors) return Advance<kVectors - 1>(from, to);
    }
    const PairMatrix self = *this;  // The compiler assumes that a vector store changes any member.
    const ptrdiff_t vectors = kVectors > 0 ? kVectors : vectors_;
    HWY_ALIGN std::array<double, 2 * std::max(kVectors, 1) * kLanes> local;
    double* const even = kVectors > 0 ? local.data() : cells_;
    double* const odd = even + vectors * kLanes;
#pragma GCC unroll 12
    for (int i = 0; i < 2 * kVectors; ++i) Put(Get(cells_, i), even, i);
    int sum = from;
    if ((sum + band_.before) % 2 == 1) {
      self.Step<1>(sum, vectors, odd, even);
      ++sum;
    }
    for (; sum + 1 < to; sum += 2) {
      self.Step<0>(sum, vectors, even, odd);
      self.Step<1>(sum + 1, vectors, odd, even);
    }
    if (sum < to) self.Step<0>(sum, vectors, even, odd);
#pragma GCC unroll 12
    for (int i = 0; i < 2 * kVectors; ++i) Put(Get(even, i), self.cells_, i);
  }

  // A vector of cells, which lie on every second diagonal from `number` on.
  HWY_INLINE V Cell(const double* rows, const double* columns, ptrdiff_t number, V diagonal,
                    V above, V left) const {
    const auto points = [this](const double* from) HWY_ATTR {
      return [from, this](int channel)
                 HWY_ATTR { return hn::LoadU(kTag, from + channel * stride_); };
    };
    const auto differences = [&](const double* a, const double* b) HWY_ATTR {
      return [x = points(a), y = points(b)](int channel)
                 HWY_ATTR { return hn::Sub(x(channel), y(channel)); };
    };
    const auto apart = differences(rows, columns);
    V pair = Base::Cost(apart);
    if constexpr (kTraits.pairs_lines) {
      const V lanes = hn::Iota(kTag, 0);
      const V lag = hn::Abs(hn::Add(hn::Add(lanes, lanes), Splat(number - band_.before)));
      pair = Plus(pair, Base::Cost(differences(rows + 1, columns - 1)));
      pair = Plus(pair, hn::Mul(Splat(2 * query_.stiffness), lag));
    }
    return Rule::template Cell<V>({.diagonal = diagonal,
                                   .above = above,
                                   .left = left,
                                   .pair = pair,
                                   .row_skip = Base::template Skip<kTraits.row_skip>(
                                       points(rows), differences(rows, rows + 1), apart),
                                   .column_skip = Base::template Skip<kTraits.column_skip>(
                                       points(columns), differences(columns - 1, columns), apart),
                                   .penalty = Splat(query_.penalty)});
  }

  // Updates the cells on the diagonals of one parity from those on the others.
  template <int kOdd>
  HWY_INLINE void Step(int sum, ptrdiff_t vectors, double* cells, const double* others) const {
    const int first_row = (sum + band_.before - kOdd) / 2;
    const double* const rows = reversed_rows_ + padding_ + rows_ - first_row;
    const double* const columns = columns_ + padding_ + sum - first_row - 1;
    const auto lanes = hn::Iota(hn::ScalableTag<int64_t>(), kOdd == 1 ? 1 : kLanes - 1);
    const auto rotation =
        hn::IndicesFromVec(kTag, hn::And(lanes, hn::Set(hn::ScalableTag<int64_t>(), kLanes - 1)));
    const auto in_band =
        hn::FirstN(kTag, (band_.before + band_.after + 2 - kOdd) / 2 - (vectors - 1) * kLanes);
#pragma GCC unroll 6
    for (ptrdiff_t v = 0; v < vectors; ++v) {
      // The other neighbour is one lane on for an odd diagonal, and one lane back for an even one.
      const V same = Get(others, v);
      const ptrdiff_t next = kOdd == 1 ? v + 1 : v - 1;
      const V beside = next >= 0 && next < vectors ? Get(others, next) : Infinity();
      const V joined = kOdd == 1 ? hn::IfThenElse(hn::FirstN(kTag, 1), beside, same)
                                 : hn::IfThenElse(hn::FirstN(kTag, kLanes - 1), same, beside);
      const V shifted = hn::TableLookupLanes(joined, rotation);
      const V cell = Cell(rows + v * kLanes, columns + v * kLanes, 2 * v * kLanes + kOdd,
                          Get(cells, v), kOdd == 1 ? shifted : same, kOdd == 1 ? same : shifted);
      // Only the last vector reaches beyond the band.
      Put(v + 1 < vectors ? cell : hn::IfThenElse(in_band, cell, Infinity()), cells, v);
    }
  }

  int rows_;
  Band band_;
  ptrdiff_t vectors_;  // In each array of cells.
  ptrdiff_t padding_;
  ptrdiff_t stride_;
  double* cells_;          // Those on even diagonals, then those on odd ones.
  double* reversed_rows_;  // Both are [channel][stride].
  double* columns_;
};
