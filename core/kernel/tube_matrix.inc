// The costs of intervals, and the recurrence over them. Included by tubes.cc for each instruction
// set.

constexpr hn::ScalableTag<Code> kTubeTag;
constexpr size_t kTubeLanes = hn::MaxLanes(kTubeTag);
using TubeCodes = hn::Vec<decltype(kTubeTag)>;

struct TubeIntervals {
  TubeCodes low;
  TubeCodes high;
};

// In both, the high ends lie `part` after the low ones.
HWY_INLINE TubeIntervals LoadEach(const Code* low, ptrdiff_t part) {
  return {.low = hn::Load(kTubeTag, low), .high = hn::Load(kTubeTag, low + part)};
}
HWY_INLINE TubeIntervals SplatOne(const Code* low, ptrdiff_t part) {
  return {.low = hn::Set(kTubeTag, *low), .high = hn::Set(kTubeTag, low[part])};
}

HWY_INLINE TubeCodes GapBetween(const TubeIntervals& a, const TubeIntervals& b) {
  return hn::Or(hn::SaturatedSub(a.low, b.high), hn::SaturatedSub(b.low, a.high));
}

template <bool kSquares>
HWY_INLINE TubeCodes GapCost(TubeCodes gap, TubeCodes gain) {
  if constexpr (kSquares) gap = gain = hn::Mul(gap, gain);
  return hn::MulHigh(gap, gain);
}

// The least that a rule's pairs and skips cost. A point is a function from a channel to intervals.
template <class Rule, bool kOneChannel>
class TubeCosts {
 public:
  explicit TubeCosts(const TubeTable& table)
      : gain_(hn::Set(kTubeTag, table.gain)),
        tolerance_(hn::Set(kTubeTag, table.tolerance)),
        penalty_(hn::Set(kTubeTag, table.penalty)),
        cores_(table.tubes + table.layout.core),
        gaps_(table.gaps),
        stride_(table.layout.stride),
        channels_(table.layout.channels),
        core_rows_(table.layout.core_rows) {}

  HWY_INLINE int channels() const { return kOneChannel ? 1 : channels_; }
  HWY_INLINE ptrdiff_t part() const { return stride_ * channels(); }
  HWY_INLINE const Code* Core(int tube) const { return cores_ + 4 * part() * tube; }
  HWY_INLINE TubeCodes penalty() const { return penalty_; }

  // A vector of points of a tube or of its envelope, and one such point in every lane.
  HWY_INLINE auto Points(const Code* at) const {
    return [this, at](int channel) HWY_ATTR { return LoadEach(at + channel * stride_, part()); };
  }
  HWY_INLINE auto Point(const Code* at) const {
    return [this, at](int channel) HWY_ATTR { return SplatOne(at + channel * stride_, part()); };
  }

  template <class A, class B>
  HWY_INLINE TubeCodes Pair(A a, B b) const {
    constexpr bool kCounts = kTraits.pair == PairCost::kMismatch;
    const auto size = [&](int channel) HWY_ATTR {
      const TubeCodes gap = GapBetween(a(channel), b(channel));
      return kCounts ? gap : GapCost < kTraits.pair == PairCost::kSquared > (gap, gain_);
    };
    TubeCodes cost = size(0);
    for (int channel = 1; channel < channels(); ++channel) {
      cost = kCounts ? hn::Max(cost, size(channel)) : Plus(cost, size(channel));
    }
    return kCounts ? hn::Min(hn::SaturatedSub(cost, tolerance_), hn::Set(kTubeTag, 1)) : cost;
  }

  template <SkipCost kSkip, class A>
  HWY_INLINE TubeCodes Skip(A point) const {
    if constexpr (kSkip == SkipCost::kToGap) {
      return Pair(point,
                  [&](int channel) HWY_ATTR { return SplatOne(gaps_ + channel, channels()); });
    }
    if constexpr (kTraits.looks_back()) return penalty_;
    if constexpr (kSkip == SkipCost::kForbidden) return hn::Set(kTubeTag, kSaturated);
    return hn::Set(kTubeTag, kSkip == SkipCost::kOne ? 1 : 0);
  }

  // A row's term of LB_Keogh.
  template <class A, class B>
  HWY_INLINE TubeCodes Term(A point, B envelope) const {
    const TubeCodes pair = Pair(point, envelope);
    return kTraits.skips() ? hn::Min(pair, Skip<kTraits.row_skip>(point)) : pair;
  }

  // The core of one tube against the envelope of another. Between equal lengths every measure is
  // symmetric, so either may be the rows.
  HWY_INLINE Code Keogh(int rows, int columns) const {
    const Code* const core = Core(rows);
    const Code* const envelope = Core(columns) + 2 * part();
    const auto terms = [&](int at)
                           HWY_ATTR { return Term(Points(core + at), Points(envelope + at)); };
    TubeCodes sums = hn::Zero(kTubeTag);
    int at = 0;
    for (; at + int{kTubeLanes} <= core_rows_; at += kTubeLanes) sums = Plus(sums, terms(at));
    if (at < core_rows_) {
      sums = Plus(sums, hn::IfThenElseZero(hn::FirstN(kTubeTag, core_rows_ - at), terms(at)));
    }
    const hn::ScalableTag<uint32_t> words;
    const auto pairs = hn::BitCast(words, sums);
    const auto wide = hn::Add(hn::And(pairs, hn::Set(words, 0xFFFF)), hn::ShiftRight<16>(pairs));
    return static_cast<Code>(
        std::min<uint32_t>(hn::GetLane(hn::SumOfLanes(words, wide)), kSaturated));
  }

 private:
  static constexpr MeasureTraits kTraits = Rule::kTraits;

  TubeCodes gain_;
  TubeCodes tolerance_;
  TubeCodes penalty_;
  const Code* cores_;
  const Code* gaps_;
  ptrdiff_t stride_;
  int channels_;
  int core_rows_;
};

// The cores of a vector of tubes are the rows, and the query's tube is the columns. Both count from
// the start of the core. There is a column before the tube, for paths that begin with skips. Rows
// are computed in strips of four that share their columns, which widens the band a little.
template <class Rule, bool kOneChannel>
class TubeMatrix {
 public:
  TubeMatrix(const TubeTable& table, int query, AlignedArray<Code>& scratch)
      : costs_(table),
        layout_(table.layout),
        columns_(costs_.Core(query)),
        first_column_(-layout_.members - 1),
        last_column_(layout_.points - layout_.members - 1) {
    const size_t points = 2 * kTubeLanes * layout_.channels;
    points_ = scratch.Reserve((points + layout_.points + 2) * kTubeLanes);
    above_ = points_ + (points + 1 - first_column_) * kTubeLanes;
  }

  HWY_NOINLINE absl::Status Run(std::span<TubeCandidate> candidates, uint64_t& cells,
                                Job& job) const {
    constexpr int64_t kCellsBetweenPolls = 1 << 17;
    std::array<Lane<Code>, kTubeLanes> lanes;
    HWY_ALIGN std::array<Code, kTubeLanes> each = {};
    for (size_t i = 0; i < candidates.size(); ++i) {
      lanes[i].values = costs_.Core(candidates[i].tube);
      lanes[i].stride = layout_.stride;
      lanes[i].length = kTubeLanes;
      each[i] = candidates[i].limit - candidates[i].bound;
    }
    // The limit, less the terms of LB_Keogh that the rows below have.
    TubeCodes allowed = hn::Load(kTubeTag, each.data());
    const auto idle = hn::Not(hn::FirstN(kTubeTag, candidates.size()));
    SetRowBefore();

    TubeCodes least = hn::Zero(kTubeTag);
    int64_t computed = 0;
    int64_t polled = 0;
    for (int row = 0; row < layout_.core_rows; row += kStripRows) {
      if (row % kTubeLanes == 0) {
        Transpose<Code>(std::span(lanes).first(candidates.size()), kTubeLanes,
                        2 * costs_.channels(), points_);
        for (size_t i = 0; i < candidates.size(); ++i) lanes[i].values += kTubeLanes;
      }
      const int from = std::max(first_column_, row - layout_.radius);
      const int to = std::min(last_column_, row + kStripRows - 1 + layout_.radius);
      least = ComputeStrip(row, from, to, allowed);
      computed += int64_t{kStripRows} * (to - from + 1);
      if (hn::AllTrue(kTubeTag, hn::Or(idle, hn::Gt(least, allowed)))) {
        least = hn::Set(kTubeTag, kSaturated);
        break;
      }
      if ((computed - polled) * costs_.channels() > kCellsBetweenPolls) {
        WK_RETURN_IF_ERROR(job.Poll());
        polled = computed;
      }
    }
    cells += computed * candidates.size();
    hn::Store(least, kTubeTag, each.data());
    for (size_t i = 0; i < candidates.size(); ++i) candidates[i].bound = each[i];
    return absl::OkStatus();
  }

 private:
  static constexpr int kStripRows = 4;
  static constexpr ptrdiff_t kLanes = kTubeLanes;

  // A crossing may start anywhere in the band, at no cost.
  HWY_INLINE void SetRowBefore() const {
    for (int column = first_column_ - 1; column <= last_column_; ++column) {
      const bool in_band = column >= first_column_ && std::abs(column + 1) <= layout_.radius;
      hn::Store(hn::Set(kTubeTag, in_band ? 0 : kSaturated), kTubeTag, above_ + column * kLanes);
    }
  }

  // Returns the least cell of the strip's last row, and adds the rows' terms to `allowed`.
  HWY_INLINE TubeCodes ComputeStrip(int row, int from, int to, TubeCodes& allowed) const {
    const TubeCosts<Rule, kOneChannel> costs = costs_;  // A store may seem to change any member.
    const Code* const columns = columns_;
    Code* const above_row = above_;
    const ptrdiff_t part = costs.channels() * kLanes;
    const Code* const points = points_ + row % kLanes * 2 * part;
    std::array<TubeIntervals, kStripRows> first_channel;
    const auto row_point = [&](int t) HWY_ATTR {
      return [&, t](int channel) HWY_ATTR {
        return channel == 0 ? first_channel[t]
                            : LoadEach(points + t * 2 * part + channel * kLanes, part);
      };
    };
    std::array<TubeCodes, kStripRows> skips;
    std::array<TubeCodes, kStripRows> cells;
    TubeCodes least = hn::Set(kTubeTag, kSaturated);
#pragma GCC unroll 4
    for (int t = 0; t < kStripRows; ++t) {
      first_channel[t] = LoadEach(points + t * 2 * part, part);
      skips[t] = costs.template Skip<Rule::kTraits.row_skip>(row_point(t));
      cells[t] = least;
      const auto envelope = costs.Point(columns + 2 * costs.part() + row + t);
      allowed = Plus(allowed, costs.Term(row_point(t), envelope));
    }
    TubeCodes corner = hn::Load(kTubeTag, above_row + (from - 1) * kLanes);
    for (ptrdiff_t column = from; column <= to; ++column) {
      const auto column_point = costs.Point(columns + column);
      const TubeCodes column_skip = costs.template Skip<Rule::kTraits.column_skip>(column_point);
      TubeCodes above = hn::Load(kTubeTag, above_row + column * kLanes);
      TubeCodes diagonal = corner;
      corner = above;
#pragma GCC unroll 4
      for (int t = 0; t < kStripRows; ++t) {
        above = Rule::template Cell<TubeCodes>({.diagonal = diagonal,
                                                .above = above,
                                                .left = cells[t],
                                                .pair = costs.Pair(row_point(t), column_point),
                                                .row_skip = skips[t],
                                                .column_skip = column_skip,
                                                .penalty = costs.penalty()});
        diagonal = cells[t];
        cells[t] = above;
      }
      hn::Store(above, kTubeTag, above_row + column * kLanes);
      least = hn::Min(least, above);
    }
    return least;
  }

  TubeCosts<Rule, kOneChannel> costs_;
  TubeLayout layout_;
  const Code* columns_;
  int first_column_;
  int last_column_;
  Code* points_;  // [row of the latest kTubeLanes][low, high][channel], a vector each.
  Code* above_;   // [column]: the latest row.
};
