// The matrices of a vector of candidates against one query. Included by lanes.cc for each
// instruction set.
//
// Rows and columns count from 1; row and column 0 stand before the series. Only the latest row is
// kept. Rows are computed in strips of four, whose chains of dependencies overlap in the CPU.
//
// A cell is dead when its cost plus the LB_Keogh terms of the rows below reaches the threshold in
// every lane. Strips skip the columns that only dead cells lead to. That can only raise other
// cells, and never those of a path within the threshold, so such a path's cost keeps its exact
// bits.
template <class Rule, class T, bool kOneChannel>
class LaneMatrix : LaneCells<Rule, T, kOneChannel> {
  using Base = LaneCells<Rule, T, kOneChannel>;
  using Base::channels, Base::Cost, Base::Get, Base::Infinity, Base::Put, Base::Splat;
  using Base::ColumnSkipAtStart, Base::RowPoint, Base::RowSkipAtStart;
  using Base::kLanes, Base::kTag, Base::kTraits, Base::query_;
  using Base::kStripRows, Base::lags_, Base::points_;
  using typename Base::Strip, typename Base::V;

 public:
  LaneMatrix(const LaneQuery<T>& query, std::span<Lane<T>> lanes, AlignedArray<T>& scratch)
      : Base(query),
        lanes_(lanes),
        outer_(lanes[0].band),
        inner_(lanes[0].band),
        shortest_(lanes[0].length) {
    for (const Lane<T>& lane : lanes) {
      rows_ = std::max(rows_, lane.length);
      outer_ = outer_.Union(lane.band);
      inner_ = inner_.Intersection(lane.band);
      shortest_ = std::min(shortest_, lane.length);
    }
    LayOut(scratch);
  }

  absl::Status Run(uint64_t& cells, Job& job) {
    Transpose<T>(lanes_, rows_, channels(), points_);
    // The last strip may reach beyond the last row.
    for (int i = 0; i < (kStripRows - 1) * channels(); ++i)
      Put(Splat(0), points_, rows_ * channels() + i);
    const V lengths = PerLane([](const Lane<T>& lane) { return lane.length; });
    SetRowThresholds(lengths);
    SetDiagonals();
    SetRowZero();

    V costs = Infinity();
    int64_t computed = 0;
    int64_t polled = 0;
    for (int row = 1; row <= rows_ && first_ <= last_; row += kStripRows) {
      const int last_row = row + kStripRows - 1;
      const int from = std::max(first_, row - outer_.before);
      const int to = ComputeStrip(row, from, lengths, costs);
      computed += CellsInStrip(row, from, to);
      first_ = std::max(from, last_row - outer_.before);
      last_ = to;
      if (last_row % kRowsBetweenTrims == 0) Trim(last_row);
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
  // Each trim costs a few mispredicted branches. A penalty makes cells die sooner.
  static constexpr int kRowsBetweenTrims = Base::kPenalises ? 8 : 16;
  using Column = std::array<V, kStripRows>;

  // Divides the scratch space among the arrays. On codes it also holds the query times the gain.
  HWY_INLINE void LayOut(AlignedArray<T>& scratch) {
    // Sizes in vectors.
    const size_t points = (rows_ + kStripRows + kLanes) * channels();
    const size_t row_thresholds = rows_ + kStripRows;
    const size_t row = query_.length + 1 + kStripRows;
    const size_t band_masks = outer_.before + outer_.after + 2 * kStripRows;
    const size_t lags = kTraits.pairs_lines ? band_masks : 0;
    const size_t columns = kOnCodes<V> ? query_.length * channels() / kLanes + 1 : 0;
    const size_t gaps = kOnCodes<V> ? channels() / kLanes + 1 : 0;
    const size_t total = points + row_thresholds + row + band_masks + lags + columns + gaps;
    points_ = scratch.Reserve(total * kLanes);
    row_thresholds_ = points_ + points * kLanes;
    row_ = row_thresholds_ + row_thresholds * kLanes;
    band_masks_ = row_ + (row + outer_.before + kStripRows) * kLanes;
    lags_ = band_masks_ + lags * kLanes;
    if constexpr (kOnCodes<V>) {
      T* const gained = row_ + (row + band_masks + lags) * kLanes;
      query_.values = CopyGained(query_.values, columns, gained);
      query_.gaps = CopyGained(query_.gaps, gaps, gained + columns * kLanes);
    }
  }

  // The cells of the band in the strip that starts at `row`, in the columns `from` to `to`.
  HWY_INLINE int CellsInStrip(int row, int from, int to) const {
    const int rows = std::min(kStripRows, rows_ - row + 1);
    const int first = std::max(from, 1);
    const int columns = std::min(to, row + rows - 1 + outer_.after) - first + 1;
    const Band band{.before = outer_.before + first - row, .after = outer_.after + row - first};
    return std::max(static_cast<int>(band.Cells(rows, columns)), 0);
  }

  // Codes times the fixed-point gain. Doubles have no gain.
  HWY_INLINE V Gained(V v) const {
    if constexpr (kOnCodes<V>) {
      const V whole = hn::Mul(v, Splat(query_.gain >> kGainBits));
      const V fraction = hn::MulHigh(v, Splat(query_.gain));
      return hn::Add(whole, fraction);
    }
    return v;
  }
  HWY_INLINE const T* CopyGained(const T* from, size_t vectors, T* to) const {
    for (size_t i = 0; i < vectors; ++i) Put(Gained(hn::LoadU(kTag, from + i * kLanes)), to, i);
    return to;
  }
  static HWY_INLINE V Minus(V threshold, V term) {
    if constexpr (kOnCodes<V>) {
      return hn::SaturatedSub(threshold, term);
    } else {
      return hn::Sub(threshold, term);
    }
  }

  // Idle lanes get zero, which as a length leaves them dead from the start.
  template <class Field>
  HWY_INLINE V PerLane(Field field) const {
    HWY_ALIGN std::array<T, kLanes> values = {};
    for (size_t i = 0; i < lanes_.size(); ++i) values[i] = static_cast<T>(field(lanes_[i]));
    return hn::Load(kTag, values.data());
  }

  // A row's threshold is the lane's, less the LB_Keogh terms of the rows below. A live cell costs
  // less than that. On codes, this also multiplies the rows' points by the gain.
  void SetRowThresholds(V lengths) const {
    const LaneMatrix self = *this;  // The compiler assumes that a vector store changes any member.
    V threshold = PerLane([](const Lane<T>& lane) { return lane.threshold; });
    for (int row = rows_ + 1; row < rows_ + kStripRows; ++row) Put(Splat(0), row_thresholds_, row);
    Put(threshold, row_thresholds_, 0);
    for (int row = rows_; row >= 1; --row) {
      const auto unless_ended = [&](V v) HWY_ATTR {
        return row <= self.shortest_ ? v : hn::IfThenZeroElse(hn::Lt(lengths, Splat(row)), v);
      };
      Put(unless_ended(threshold), self.row_thresholds_, row);
      if (!kOnCodes<V> && self.query_.lower == nullptr) continue;
      V term = self.Cost([&](int channel) HWY_ATTR {
        const int at = channel * self.query_.envelope_length + row - 1;
        const V point = self.RowPoint(row, channel);
        if constexpr (kOnCodes<V>) {
          Put(self.Gained(point), self.points_, (row - 1) * self.channels() + channel);
        }
        const V raised = hn::Max(point, Splat(self.query_.lower[at]));
        const V lowered = hn::Min(point, Splat(self.query_.upper[at]));
        return self.Gained(hn::Sub(raised, lowered));  // How far it lies outside the envelope.
      });
      if constexpr (kTraits.skips_first()) term = hn::Min(term, self.RowSkipAtStart(row));
      if constexpr (kTraits.looks_back()) term = hn::Min(term, Splat(self.query_.penalty));
      threshold = Minus(threshold, unless_ended(term));
    }
  }

  // A diagonal's mask is infinite in the lanes whose band leaves it out, and zero in the others.
  // The maximum of a cell and its mask thus keeps each lane's paths within its own band.
  void SetDiagonals() const {
    const int shift = outer_.before + kStripRows;  // Keeps the diagonals' numbers positive.
    V lowest = Splat(shift - outer_.before);
    V highest = Splat(shift + outer_.after);
    if (inner_ != outer_) {
      lowest = PerLane([&](const Lane<T>& lane) { return shift - lane.band.before; });
      highest = PerLane([&](const Lane<T>& lane) { return shift + lane.band.after; });
    }
    for (int diagonal = 1 - shift; diagonal < outer_.after + kStripRows; ++diagonal) {
      const V number = Splat(shift + diagonal);
      const auto outside = hn::Or(hn::Lt(number, lowest), hn::Gt(number, highest));
      Put(hn::IfThenElseZero(outside, Infinity()), band_masks_, diagonal);
      if constexpr (kTraits.pairs_lines) {
        const double lag = 2 * query_.stiffness * std::abs(diagonal);
        Put(Splat(std::min<double>(lag, std::numeric_limits<T>::max())), lags_, diagonal);
      }
    }
  }

  void SetRowZero() {
    Put(Splat(0), row_, 0);
    last_ = kTraits.skips_first() ? std::min(query_.length, outer_.after) : 0;
    for (int column = 1; column <= last_; ++column) {
      const V skipped = Plus(Get(row_, column - 1), ColumnSkipAtStart(column));
      Put(hn::Max(skipped, Get(band_masks_, column)), row_, column);
    }
  }

  // Sets a strip's cells in column 0, which paths reach only by skipping every row so far.
  HWY_INLINE void SetColumnZero(int row, Column& cells) const {
    V skipped = Get(row_, 0);
#pragma GCC unroll 4
    for (int t = 0; t < kStripRows; ++t) {
      skipped = hn::Max(Plus(skipped, RowSkipAtStart(row + t)), Get(band_masks_, -row - t));
      cells[t] = skipped;
    }
    Put(skipped, row_, 0);
  }

  // Whether a cell is live, in each lane. Under a penalty it must also afford the steps to the last
  // cell's diagonal. Where rows can be skipped, their terms may already hold those.
  HWY_INLINE auto Live(V cell, int row, ptrdiff_t column) const {
    V threshold = Get(row_thresholds_, row);
    if constexpr (Base::kPenalises) {
      const ptrdiff_t rows_to_end = row + query_.length - column;  // If all steps are diagonal.
      const ptrdiff_t steps =
          std::max<ptrdiff_t>({rows_to_end - rows_, shortest_ - rows_to_end, 0});
      const auto penalties = steps * query_.penalty;
      const V back = Splat(std::min<decltype(penalties)>(penalties, std::numeric_limits<T>::max()));
      threshold =
          hn::Min(threshold, Minus(kTraits.skips() ? Get(row_thresholds_, 0) : threshold, back));
    }
    return hn::Lt(cell, threshold);
  }

  // Whether any cell of a column of the strip that starts at `row` is live in any lane.
  HWY_INLINE bool AnyLive(int row, ptrdiff_t column, const Column& cells) const {
    auto live = Live(cells[0], row, column);
#pragma GCC unroll 4
    for (int t = 1; t < kStripRows; ++t) {
      live = hn::Or(live, Live(cells[t], row + t, column));
    }
    return !hn::AllFalse(kTag, live);
  }

  // How far a strip has got. Were the arrays members, the compiler would keep them in memory.
  struct Front {
    Strip& strip;
    int row;           // The strip's first.
    ptrdiff_t column;  // The next.
    Column& cells;     // Those of the column before.
    V corner;          // The cell above them.
  };

  // Computes the next column from the cell above it. An edge of the band may leave only the strip's
  // rows from `kBegin` to `kEnd`.
  template <bool kMasked, int kBegin = 0, int kEnd = kStripRows>
  HWY_INLINE void Advance(Front& front, V above) const {
    const ptrdiff_t column = front.column;
    front.strip.Enter(*this, column);
    V diagonal = std::exchange(front.corner, above);
    if constexpr (kBegin > 0) diagonal = front.cells[kBegin - 1];
#pragma GCC unroll 4
    for (int t = kBegin; t < kEnd; ++t) {
      above = front.strip.Cell(*this, t, column, diagonal, above, front.cells[t]);
      if constexpr (kMasked) above = hn::Max(above, Get(band_masks_, column - front.row - t));
      diagonal = std::exchange(front.cells[t], above);
    }
    if constexpr (kEnd == kStripRows) Put(above, row_, column);
    ++front.column;
  }

  template <bool kMasked>
  HWY_INLINE void AdvanceTo(Front& front, int last) const {
    while (front.column <= last) Advance<kMasked>(front, Get(row_, front.column));
  }

  // Computes the columns up to `reach`, which may follow from live cells of the row above.
  HWY_INLINE void Sweep(Front& front, int reach) const {
    static_assert(kStripRows == 4, "an edge takes three columns");
    const int row = front.row;
    // Between these two, the whole strip lies within every lane's band and needs no masks.
    const int masked_until = std::min(reach, row + kStripRows - 2 - inner_.before);
    const int unmasked_until = std::min(reach, row + inner_.after);
    // Where the lanes share a band, the cells beyond its edges are left out instead.
    const bool by_edges =
        kOnCodes<V> && kOneChannel && inner_ == outer_ && outer_.width() >= kStripRows;
    const bool upper_edge = by_edges && reach == row + kStripRows - 1 + outer_.after;
    // Given a constant, the compiler would call memset, and spill every register around the call.
    const V infinity = Get(band_masks_, outer_.after + 1);
    for (int dead = 1; dead <= kStripRows; ++dead) Put(infinity, row_, last_ + dead);
    if (by_edges && front.column == row - outer_.before && masked_until == front.column + 2) {
      Advance<false, 0, 1>(front, Get(row_, front.column));
      Advance<false, 0, 2>(front, Get(row_, front.column));
      Advance<false, 0, 3>(front, Get(row_, front.column));
    }
    AdvanceTo<true>(front, masked_until);
    AdvanceTo<false>(front, unmasked_until);
    if (upper_edge) {
      Advance<false, 1>(front, Infinity());
      Advance<false, 2>(front, Infinity());
      Advance<false, 3>(front, Infinity());
    }
    AdvanceTo<true>(front, reach);
  }

  // Computes `kStripRows` rows from `row` on, starting at column `from`, and returns the last
  // column computed. Sets the costs of the lanes whose last cell it computes.
  HWY_INLINE int ComputeStrip(int row, int from, V lengths, V& costs) const {
    const LaneMatrix self = *this;  // As in SetRowThresholds.
    const int first = std::max(from, 1);
    Strip strip(self, row, first);
    Column cells = {Infinity(), Infinity(), Infinity(), Infinity()};
    Front front{.strip = strip,
                .row = row,
                .column = first,
                .cells = cells,
                .corner = first > first_ ? Get(row_, first - 1) : Infinity()};
    if (from == 0) SetColumnZero(row, cells);

    const int band_end = std::min(query_.length, row + kStripRows - 1 + outer_.after);
    self.Sweep(front, std::min(band_end, last_ + kStripRows));
    while (front.column <= band_end && self.AnyLive(row, front.column - 1, cells)) {
      self.template Advance<true>(front, Infinity());
    }
    if (front.column > query_.length) {
#pragma GCC unroll 4
      for (int t = 0; t < kStripRows; ++t) {
        costs = hn::IfThenElse(hn::Eq(lengths, Splat(row + t)), cells[t], costs);
      }
    }
    return static_cast<int>(front.column - 1);
  }

  // Narrows the live columns of the latest row.
  HWY_INLINE void Trim(int row) {
    const auto dead = [&](int column) HWY_ATTR {
      return hn::AllFalse(kTag, Live(Get(row_, column), row, column));
    };
    while (first_ <= last_ && dead(first_)) ++first_;
    while (last_ > first_ && dead(last_)) --last_;
  }

  std::span<Lane<T>> lanes_;
  Band outer_;  // Holds every lane's band.
  Band inner_;  // Lies within every lane's band.
  int shortest_;
  int rows_ = 0;
  int first_ = 0;  // The live columns of the latest row.
  int last_ = 0;
  // Each of these is an array of vectors in the scratch space.
  T* row_thresholds_;  // [row]
  T* row_;             // [column]: the cells of the latest row.
  T* band_masks_;      // [column - row], which may be negative.
};
