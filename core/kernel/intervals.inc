// Fetching intervals of levels, and the cost of the gaps between them. Included for each target.

constexpr hn::ScalableTag<Level> kLevels;
constexpr hn::ScalableTag<float> kFloats;
constexpr size_t kLevelLanes = hn::MaxLanes(kLevels);
constexpr size_t kFloatLanes = hn::MaxLanes(kFloats);
using Levels = hn::Vec<decltype(kLevels)>;
using Floats = hn::Vec<decltype(kFloats)>;

struct Ends {
  Levels low;
  Levels high;
};

HWY_INLINE Ends LoadEnds(Intervals intervals, size_t at) {
  return {hn::LoadU(kLevels, intervals.low + at), hn::LoadU(kLevels, intervals.high + at)};
}

HWY_INLINE Levels Apart(Ends a, Ends b) {
  return hn::Or(hn::SaturatedSub(a.low, b.high), hn::SaturatedSub(b.low, a.high));
}

// Each float lane gets the costs of two neighbouring gaps.
template <PairCost kPair>
HWY_INLINE Floats Costs(Levels gaps) {
  const hn::ScalableTag<int16_t> shorts;
  const hn::ScalableTag<int32_t> ints;
  const auto a = hn::BitCast(shorts, gaps);
  const auto b = kPair == PairCost::kSquared ? a : hn::Set(shorts, 1);
  auto odd = hn::Zero(ints);
  const auto even = hn::ReorderWidenMulAccumulate(ints, a, b, hn::Zero(ints), odd);
  return hn::ConvertTo(kFloats, hn::RearrangeToOddPlusEven(even, odd));
}

// Starts to fetch a run of levels. The CPU follows a long one by itself.
HWY_INLINE void Prefetch(const Level* levels, size_t size) {
  constexpr size_t kLine = 64 / sizeof(Level);
  size = std::min(size, 16 * kLine);
  for (size_t at = 0; at < size; at += kLine) __builtin_prefetch(levels + at);
  if (size > 0) __builtin_prefetch(levels + size - 1);
}

// How many runs of `size` levels to fetch ahead, so that memory has the time to answer.
HWY_INLINE size_t Ahead(size_t size, size_t least) {
  return std::clamp<size_t>(1536 / std::max<size_t>(size, 1), least, 24);
}
