// The matrices of a vector of candidates against one query. Included by lanes.cc for each target.
//
// Rows and columns count from 1; row and column 0 stand before the series. Only the latest row is
// kept. A sweep advances four rows at once, whose chains of dependencies overlap in the CPU.
//
// A cell is dead when its cost plus the LB_Keogh terms of the rows below reaches the threshold in
// every lane. Sweeps skip the columns that only dead cells lead to. That can only raise other
// cells, and never those of a path within the threshold, so such a path's cost keeps its exact
// bits.
template <class Rule, class T, bool kOneChannel>
class LaneMatrix : CellCosts<Rule, T, kOneChannel> {
  using Base = CellCosts<Rule, T, kOneChannel>;
  using Base::channels, Base::Cost, Base::Get, Base::Infinity, Base::Put, Base::Splat;
  using Base::kLanes, Base::kTag, Base::kTraits, Base::query_;
  using typename Base::V;

 public:
  LaneMatrix(const LaneQuery<T>& query, std::span<Lane<T>> lanes, AlignedArray<T>& scratch)
      : Base(query), lanes_(lanes), outer_(lanes[0].band), inner_(lanes[0].band) {
    for (const Lane<T>& lane : lanes) {
      rows_ = std::max(rows_, lane.length);
      outer_ = outer_.Union(lane.band);
      inner_ = inner_.Intersection(lane.band);
    }
    const size_t points = (rows_ + kStripRows + kLanes) * channels();
    const size_t row_thresholds = rows_ + kStripRows;
    const size_t row = query.length + 1;
    const size_t band_masks = outer_.before + outer_.after + 2 * kStripRows;
    const size_t columns = kOnCodes<V> ? query.length * channels() / kLanes + 1 : 0;
    const size_t gaps = kOnCodes<V> ? channels() / kLanes + 1 : 0;
    points_ =
        scratch.Reserve((points + row_thresholds + row + band_masks + columns + gaps) * kLanes);
    row_thresholds_ = points_ + points * kLanes;
    row_ = row_thresholds_ + row_thresholds * kLanes;
    band_masks_ = row_ + (row + outer_.before + kStripRows) * kLanes;
    if constexpr (kOnCodes<V>) {
      T* const gained = row_ + (row + band_masks) * kLanes;
      query_.values = CopyGained(query.values, columns, gained);
      query_.gaps = CopyGained(query.gaps, gaps, gained + columns * kLanes);
    }
  }

  absl::Status Run(uint64_t& cells, Job& job) {
    Transpose<T>(lanes_, rows_ + kStripRows - 1, channels(), points_);
    const V lengths = PerLane([](const Lane<T>& lane) { return lane.length; });
    SetRowThresholds(lengths);
    SetBandMasks();
    SetRowZero();

    V costs = Infinity();
    int64_t computed = 0;
    int64_t polled = 0;
    for (int row = 1; row <= rows_ && first_ <= last_; row += kStripRows) {
      const int from = std::max(first_, row - outer_.before);
      const int to = ComputeStrip(row, from, lengths, costs);
      for (int i = row; i < row + kStripRows && i <= rows_; ++i) {
        computed += std::max(
            std::min(to, i + outer_.after) - std::max({from, i - outer_.before, 1}) + 1, 0);
      }
      first_ = std::max(from, row + kStripRows - 1 - outer_.before);
      last_ = to;
      if ((row + kStripRows - 1) % kRowsBetweenTrims == 0) Trim(row + kStripRows - 1);
      if ((computed - polled) * channels() > kCellsBetweenPolls) {
        WK_RETURN_IF_ERROR(job.Poll());
        polled = computed;
      }
    }
    cells += computed * lanes_.size();
    HWY_ALIGN std::array<T, kLanes> results;
    hn::Store(costs, kTag, results.data());
    for (size_t i = 0; i < lanes_.size(); ++i) lanes_[i].cost = results[i];
    return absl::OkStatus();
  }

 private:
  static constexpr int kStripRows = 4;
  static constexpr int kRowsBetweenTrims = 16;  // Each trim costs a few mispredicted branches.
  using Column = std::array<V, kStripRows>;

  HWY_INLINE V Gained(V v) const {
    if constexpr (kOnCodes<V>) {
      return hn::Add(hn::Mul(v, Splat(query_.gain >> kGainBits)),
                     hn::MulHigh(v, Splat(query_.gain)));
    }
    return v;
  }
  HWY_INLINE const T* CopyGained(const T* from, size_t vectors, T* to) const {
    for (size_t i = 0; i < vectors; ++i) Put(Gained(hn::LoadU(kTag, from + i * kLanes)), to, i);
    return to;
  }
  static HWY_INLINE V Less(V threshold, V term) {
    if constexpr (kOnCodes<V>) {
      return hn::SaturatedSub(threshold, term);
    } else {
      return hn::Sub(threshold, term);
    }
  }

  HWY_INLINE V RowPoint(int row, int channel) const {
    return Get(points_, (row - 1) * channels() + channel);
  }
  HWY_INLINE V ColumnPoint(ptrdiff_t column, int channel) const {
    return Splat(query_.values[channel * query_.length + column - 1]);
  }
  HWY_INLINE V RowSkip(int row) const {
    return Base::template Skip<kTraits.row_skip>([&](int channel)
                                                     HWY_ATTR { return RowPoint(row, channel); });
  }
  HWY_INLINE V ColumnSkip(ptrdiff_t column) const {
    return Base::template Skip<kTraits.column_skip>(
        [&](int channel) HWY_ATTR { return ColumnPoint(column, channel); });
  }

  // Idle lanes get zero, which as a length leaves them dead from the start.
  template <class Field>
  HWY_INLINE V PerLane(Field field) const {
    HWY_ALIGN std::array<T, kLanes> values = {};
    for (size_t i = 0; i < lanes_.size(); ++i) values[i] = static_cast<T>(field(lanes_[i]));
    return hn::Load(kTag, values.data());
  }

  // A live cell costs less than its row's room. Also applies the gain to the rows' points.
  void SetRowThresholds(V lengths) const {
    const LaneMatrix self = *this;  // The compiler assumes that a vector store changes any member.
    V threshold = PerLane([](const Lane<T>& lane) { return lane.threshold; });
    for (int row = rows_ + 1; row < rows_ + kStripRows; ++row) Put(Splat(0), row_thresholds_, row);
    V number = Splat(rows_);
    for (int row = rows_; row >= 1; --row, number = hn::Sub(number, Splat(1))) {
      const auto ended = hn::Lt(lengths, number);
      Put(hn::IfThenZeroElse(ended, threshold), self.row_thresholds_, row);
      if (!kOnCodes<V> && self.query_.lower == nullptr) continue;
      V term = self.Cost([&](int channel) HWY_ATTR {
        const int at = channel * self.query_.envelope_length + row - 1;
        const V point = self.RowPoint(row, channel);
        if constexpr (kOnCodes<V>)
          Put(self.Gained(point), self.points_, (row - 1) * self.channels() + channel);
        return self.Gained(hn::Sub(hn::Max(point, Splat(self.query_.lower[at])),
                                   hn::Min(point, Splat(self.query_.upper[at]))));
      });
      if constexpr (kTraits.skips()) term = hn::Min(term, self.RowSkip(row));
      threshold = Less(threshold, hn::IfThenZeroElse(ended, term));
    }
  }

  // The fence of the diagonal column - row is infinite in the lanes whose band leaves it out.
  void SetBandMasks() const {
    const int shift = outer_.before + kStripRows;  // Keeps the diagonals' numbers positive.
    const V lowest = PerLane([&](const Lane<T>& lane) { return shift - lane.band.before; });
    const V highest = PerLane([&](const Lane<T>& lane) { return shift + lane.band.after; });
    for (int diagonal = 1 - shift; diagonal < outer_.after + kStripRows; ++diagonal) {
      const V number = Splat(shift + diagonal);
      const auto outside = hn::Or(hn::Lt(number, lowest), hn::Gt(number, highest));
      Put(hn::IfThenElseZero(outside, Infinity()), band_masks_, diagonal);
    }
  }

  void SetRowZero() {
    Put(Splat(0), row_, 0);
    last_ = kTraits.skips() ? std::min(query_.length, outer_.after) : 0;
    for (int column = 1; column <= last_; ++column) {
      const V skipped = Plus(Get(row_, column - 1), ColumnSkip(column));
      Put(hn::Max(skipped, Get(band_masks_, column)), row_, column);
    }
  }

  // Computes `kStripRows` rows from `row` on, starting at column `from`, and returns the last
  // column computed. Sets the costs of the lanes whose last cell it computes.
  HWY_INLINE int ComputeStrip(int row, int from, V lengths, V& costs) const {
    const LaneMatrix self = *this;
    Column points;
    Column skips;
    Column cells;
#pragma GCC unroll 4
    for (int t = 0; t < kStripRows; ++t) {
      points[t] = RowPoint(row + t, 0);
      skips[t] = RowSkip(row + t);
      cells[t] = Infinity();
    }
    V corner = from > first_ ? Get(row_, from - 1) : Infinity();
    ptrdiff_t column = from;
    if (column == 0) {
      V skipped = corner = Get(row_, 0);
#pragma GCC unroll 4
      for (int t = 0; t < kStripRows; ++t) {
        skipped = cells[t] = hn::Max(Plus(skipped, skips[t]), Get(band_masks_, -row - t));
      }
      Put(skipped, row_, column++);
    }

    const auto advance = [&](V above, auto masked) HWY_ATTR __attribute__((always_inline)) {
      const V column_skip = self.ColumnSkip(column);
      V diagonal = corner;
      corner = above;
#pragma GCC unroll 4
      for (int t = 0; t < kStripRows; ++t) {
        const V pair = self.Cost([&](int channel) HWY_ATTR {
          const V point = channel == 0 ? points[t] : self.RowPoint(row + t, channel);
          return hn::Sub(point, self.ColumnPoint(column, channel));
        });
        above = Rule::template Cell<V>(
            {diagonal, above, cells[t], pair, skips[t], column_skip, self.query_.parameters});
        if constexpr (masked) above = hn::Max(above, Base::Get(self.band_masks_, column - row - t));
        diagonal = cells[t];
        cells[t] = above;
      }
      Base::Put(above, self.row_, column++);
    };
    const auto alive = [&]() HWY_ATTR __attribute__((always_inline)) {
      auto any = hn::Lt(cells[0], Get(self.row_thresholds_, row));
#pragma GCC unroll 4
      for (int t = 1; t < kStripRows; ++t)
        any = hn::Or(any, hn::Lt(cells[t], Get(self.row_thresholds_, row + t)));
      return !hn::AllFalse(kTag, any);
    };

    const int band_end = std::min(query_.length, row + kStripRows - 1 + outer_.after);
    const int reach = std::min(band_end, last_ + kStripRows);
    for (int dead = last_ + 1; dead <= reach; ++dead) Put(Infinity(), row_, dead);
    const int masked_until = std::min(reach, row + kStripRows - 2 - inner_.before);
    const int open_until = std::min(reach, row + inner_.after);
    while (column <= masked_until) advance(Get(self.row_, column), std::true_type());
    while (column <= open_until) advance(Get(self.row_, column), std::false_type());
    while (column <= reach) advance(Get(self.row_, column), std::true_type());
    while (column <= band_end && alive()) advance(Infinity(), std::true_type());
    if (column > query_.length) {
#pragma GCC unroll 4
      for (int t = 0; t < kStripRows; ++t)
        costs = hn::IfThenElse(hn::Eq(lengths, Splat(row + t)), cells[t], costs);
    }
    return static_cast<int>(column - 1);
  }

  // Narrows the live columns of the latest row.
  HWY_INLINE void Trim(int row) {
    const V threshold = Get(row_thresholds_, row);
    const auto dead = [&](int column) HWY_ATTR {
      return hn::AllFalse(kTag, hn::Lt(Get(row_, column), threshold));
    };
    while (first_ <= last_ && dead(first_)) ++first_;
    while (last_ > first_ && dead(last_)) --last_;
  }

  std::span<Lane<T>> lanes_;
  Band outer_;  // Holds every lane's band.
  Band inner_;  // Lies within every lane's band.
  int rows_ = 0;
  int first_ = 0;  // The live columns of the latest row.
  int last_ = 0;
  T* points_;  // Each of these is an array of vectors.
  T* row_thresholds_;
  T* row_;
  T* band_masks_;
};
