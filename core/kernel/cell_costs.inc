// The arithmetic of cells, on vectors of doubles or of codes. Included once for each instruction
// set.

template <class V>
constexpr bool kOnCodes = std::is_same_v<hn::TFromV<V>, Code>;

template <class V>
HWY_INLINE V Plus(V a, V b) {
  if constexpr (kOnCodes<V>) {
    return hn::SaturatedAdd(a, b);
  } else {
    return hn::Add(a, b);
  }
}

template <class V>
HWY_INLINE V Least(V a, V b) {
  if constexpr (!kOnCodes<V> && HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3) {
    // Costs are never negative, so their bits order as integers do, which leaves the adders free.
    const hn::ScalableTag<int64_t> bits;
    return hn::BitCast(hn::DFromV<V>(), hn::Min(hn::BitCast(bits, a), hn::BitCast(bits, b)));
  } else {
    return hn::Min(a, b);
  }
}

#include "core/measure/rules/all.inc"

// What a rule's pairs and skips cost, for a vector of cells. The base of each kind of matrix.
template <class Rule, class T, bool kOneChannel>
class CellCosts {
 protected:
  static constexpr hn::ScalableTag<T> kTag{};
  static constexpr ptrdiff_t kLanes = hn::MaxLanes(kTag);
  static constexpr MeasureTraits kTraits = Rule::kTraits;
  static constexpr bool kPenalises =
      std::ranges::count(kTraits.parameters, ParameterRole::kPenalty, &Parameter::role) > 0;
  static_assert((kTraits.pair == PairCost::kMismatch) == (kTraits.row_skip == SkipCost::kOne),
                "the bounds scale a cost either as a count or as a distance");
  static_assert(kTraits.row_skip != SkipCost::kToGap || (kTraits.column_skip == SkipCost::kToGap &&
                                                         kTraits.pair == PairCost::kAbsolute),
                "SumStep bounds every measure with a gap value");
  static_assert(kTraits.pairs_lines == (kTraits.row_skip == SkipCost::kToPrevious),
                "LB_Keogh knows a pair of lines by its skip");
  using V = hn::Vec<decltype(kTag)>;

  explicit CellCosts(const LaneQuery<T>& query) : query_(query) {}

  template <class Number>
  static HWY_INLINE V Splat(Number value) {
    return hn::Set(kTag, static_cast<T>(value));
  }
  static HWY_INLINE V Infinity() {
    using Limits = std::numeric_limits<T>;
    return Splat(Limits::has_infinity ? Limits::infinity() : Limits::max());
  }
  static HWY_INLINE V Get(const T* array, ptrdiff_t i) {
    return hn::Load(kTag, array + i * kLanes);
  }
  static HWY_INLINE void Put(V v, T* array, ptrdiff_t i) { hn::Store(v, kTag, array + i * kLanes); }

  HWY_INLINE int channels() const { return kOneChannel ? 1 : query_.channels; }

  // The cost of pairing two points that are difference(channel) apart.
  template <class Difference>
  HWY_INLINE V Cost(Difference difference) const {
    constexpr bool kCounts = kTraits.pair == PairCost::kMismatch;
    V cost = Size(difference(0));
    for (int channel = 1; channel < channels(); ++channel) {
      const V size = Size(difference(channel));
      cost = kCounts ? hn::Max(cost, size) : Plus(cost, size);
    }
    return kCounts ? hn::IfThenElseZero(hn::Gt(cost, Splat(query_.tolerance)), Splat(1)) : cost;
  }

  // The cost of skipping the point that has the value point(channel). It is rise(channel) from the
  // point before, and apart(channel) from the other series' latest, both in the same direction.
  template <SkipCost kSkip, class Point, class Rise, class Apart>
  HWY_INLINE V Skip(Point point, Rise rise, Apart apart) const {
    if constexpr (kSkip == SkipCost::kToPrevious) return Plus(Cost(rise), Splat(query_.penalty));
    if constexpr (kSkip == SkipCost::kToInterval) {
      const auto beyond = [&](int channel)
                              HWY_ATTR { return Lesser(apart(channel), rise(channel)); };
      return Plus(Cost(beyond), Splat(query_.penalty));
    }
    return SkipAtStart<kSkip>(point);
  }

  // The same before the first pair.
  template <SkipCost kSkip, class Point>
  HWY_INLINE V SkipAtStart(Point point) const {
    if constexpr (kSkip == SkipCost::kToGap) {
      return Cost([&](int channel)
                      HWY_ATTR { return hn::Sub(point(channel), Splat(query_.gaps[channel])); });
    }
    if constexpr (!kTraits.skips_first()) return Infinity();
    return Splat(kSkip == SkipCost::kOne ? 1 : 0);
  }

  LaneQuery<T> query_;

 private:
  // The difference that is nearer to zero, or zero if their signs differ.
  static HWY_INLINE V Lesser(V difference, V other) {
    const hn::ScalableTag<std::conditional_t<kOnCodes<V>, int16_t, T>> with_sign;
    const auto low = hn::Min(hn::BitCast(with_sign, other), hn::Zero(with_sign));
    const auto high = hn::Max(hn::BitCast(with_sign, other), hn::Zero(with_sign));
    return hn::BitCast(kTag, hn::Clamp(hn::BitCast(with_sign, difference), low, high));
  }

  // The square or the absolute value of a difference. The square of a code is divided by 2¹⁶.
  static HWY_INLINE V Size(V difference) {
    constexpr bool kSquares = kTraits.pair == PairCost::kSquared;
    if constexpr (kOnCodes<V>) {
      const auto apart = hn::BitCast(hn::ScalableTag<int16_t>(), difference);
      return hn::BitCast(kTag, kSquares ? hn::MulHigh(apart, apart) : hn::Abs(apart));
    } else {
      return kSquares ? hn::Mul(difference, difference) : hn::Abs(difference);
    }
  }
};
