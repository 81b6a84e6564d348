// The cells of a vector of candidates against one query. The base of LaneMatrix. Included by
// lanes.cc for each instruction set.
template <class Rule, class T, bool kOneChannel>
class LaneCells : protected CellCosts<Rule, T, kOneChannel> {
 protected:
  using Base = CellCosts<Rule, T, kOneChannel>;
  using Base::Base, Base::channels, Base::Get, Base::kTraits, Base::query_, Base::Splat;
  using typename Base::V;

  static constexpr int kStripRows = 4;

  HWY_INLINE V RowPoint(int row, int channel) const {
    return Get(points_, (row - 1) * channels() + channel);
  }
  HWY_INLINE V ColumnPoint(ptrdiff_t column, int channel) const {
    return Splat(query_.values[channel * query_.length + column - 1]);
  }
  HWY_INLINE V RowSkipAtStart(int row) const {
    return Base::template SkipAtStart<kTraits.row_skip>(
        [&](int channel) HWY_ATTR { return RowPoint(row, channel); });
  }
  HWY_INLINE V ColumnSkipAtStart(ptrdiff_t column) const {
    return Base::template SkipAtStart<kTraits.column_skip>(
        [&](int channel) HWY_ATTR { return ColumnPoint(column, channel); });
  }

  // The cells of a strip of rows, a column at a time. It keeps the first channel in registers.
  class Strip {
   public:
    HWY_INLINE Strip(const LaneCells& matrix, int row, ptrdiff_t first_column) : row_(row) {
#pragma GCC unroll 5
      for (int t = -1; t < kStripRows; ++t) points_[t + 1] = matrix.RowPoint(Row(t), 0);
      Enter(matrix, std::max<ptrdiff_t>(first_column - 1, 1));
      if (row == 1) pairs_[0] = Splat(0);  // Nothing comes before the first pair.
    }

    HWY_INLINE void Enter(const LaneCells& matrix, ptrdiff_t column) {
      if constexpr (kTraits.looks_back()) column_before_ = column_point_;
      column_point_ = matrix.ColumnPoint(column, 0);
      if constexpr (kTraits.pairs_lines) pairs_before_ = pairs_;
#pragma GCC unroll 5
      for (int t = kTraits.pairs_lines ? -1 : 0; t < kStripRows; ++t) {
        pairs_[t + 1] =
            matrix.Cost([&](int channel) HWY_ATTR { return Apart(matrix, t, column, channel); });
      }
    }

    // For the strip's t-th row, in the column that it has entered.
    HWY_INLINE V Cell(const LaneCells& matrix, int t, ptrdiff_t column, V diagonal, V above,
                      V left) const {
      const auto row_point = [&](int channel) HWY_ATTR { return Point(matrix, t, channel); };
      const auto column_point = [&](int channel)
                                    HWY_ATTR { return matrix.ColumnPoint(column, channel); };
      const auto apart = [&](int channel) HWY_ATTR { return Apart(matrix, t, column, channel); };
      const auto rise = [&](int channel) HWY_ATTR {
        return hn::Sub(row_point(channel), Point(matrix, t - 1, channel));
      };
      const auto fall = [&](int channel) HWY_ATTR {
        if (channel == 0) return hn::Sub(column_before_, column_point_);
        const V before = matrix.ColumnPoint(std::max<ptrdiff_t>(column - 1, 1), channel);
        return hn::Sub(before, column_point(channel));
      };
      V pair = pairs_[t + 1];
      if constexpr (kTraits.pairs_lines) {
        pair = Plus(Plus(pair, pairs_before_[t]), Get(matrix.lags_, column - row_ - t));
      }
      return Rule::template Cell<V>(
          {.diagonal = diagonal,
           .above = above,
           .left = left,
           .pair = pair,
           .row_skip = matrix.template Skip<kTraits.row_skip>(row_point, rise, apart),
           .column_skip = matrix.template Skip<kTraits.column_skip>(column_point, fall, apart),
           .penalty = Splat(matrix.query_.penalty)});
    }

   private:
    // No path skips the first row or column, so it does not matter what stands in for the one
    // before.
    HWY_INLINE int Row(int t) const { return t < 0 ? std::max(row_ + t, 1) : row_ + t; }
    HWY_INLINE V Point(const LaneCells& matrix, int t, int channel) const {
      return channel == 0 ? points_[t + 1] : matrix.RowPoint(Row(t), channel);
    }
    HWY_INLINE V Apart(const LaneCells& matrix, int t, ptrdiff_t column, int channel) const {
      const V column_point = channel == 0 ? column_point_ : matrix.ColumnPoint(column, channel);
      return hn::Sub(Point(matrix, t, channel), column_point);
    }

    int row_;
    V column_point_ = {};
    V column_before_ = {};
    // These begin with the row above the strip.
    std::array<V, kStripRows + 1> points_;
    std::array<V, kStripRows + 1> pairs_ = {};
    std::array<V, kStripRows + 1> pairs_before_ = {};  // In the column before.
  };

  // Arrays of vectors in the scratch space.
  T* points_;  // [row - 1][channel]
  T* lags_;    // [column - row], which may be negative: what the stiffness adds to a pair.
};
