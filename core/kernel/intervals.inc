// Fetching intervals of codes, and the cost of the distances between them. Included for each
// instruction set.

constexpr hn::ScalableTag<Code> kCodes;
constexpr hn::ScalableTag<float> kFloats;
constexpr size_t kCodeLanes = hn::MaxLanes(kCodes);
constexpr size_t kFloatLanes = hn::MaxLanes(kFloats);
using Codes = hn::Vec<decltype(kCodes)>;
using Floats = hn::Vec<decltype(kFloats)>;

// One interval in each lane.
struct Ends {
  Codes low;
  Codes high;
};

HWY_INLINE Ends LoadEnds(Intervals intervals, size_t at) {
  return {.low = hn::LoadU(kCodes, intervals.low + at),
          .high = hn::LoadU(kCodes, intervals.high + at)};
}

// The distance between two intervals: zero if they overlap.
HWY_INLINE Codes Apart(Ends a, Ends b) {
  return hn::Or(hn::SaturatedSub(a.low, b.high), hn::SaturatedSub(b.low, a.high));
}

// Each float lane gets the costs of two neighbouring distances.
template <PairCost kPair>
HWY_INLINE Floats Costs(Codes distances) {
  const hn::ScalableTag<int16_t> shorts;
  const hn::ScalableTag<int32_t> ints;
  const auto a = hn::BitCast(shorts, distances);
  const auto b = kPair == PairCost::kSquared ? a : hn::Set(shorts, 1);
  auto odd = hn::Zero(ints);
  const auto even = hn::ReorderWidenMulAccumulate(ints, a, b, hn::Zero(ints), odd);
  return hn::ConvertTo(kFloats, hn::RearrangeToOddPlusEven(even, odd));
}

// Starts to fetch a run of codes. The CPU follows a long one by itself.
HWY_INLINE void Prefetch(const Code* codes, size_t size) {
  constexpr size_t kLine = 64 / sizeof(Code);
  size = std::min(size, 16 * kLine);
  for (size_t at = 0; at < size; at += kLine) __builtin_prefetch(codes + at);
  if (size > 0) __builtin_prefetch(codes + size - 1);
}

// How many runs of `size` codes to fetch ahead, so that memory has the time to answer.
HWY_INLINE size_t PrefetchDistance(size_t size, size_t least) {
  constexpr size_t kCodesInFlight = 1536;
  constexpr size_t kMostRuns = 24;
  return std::clamp(kCodesInFlight / std::max<size_t>(size, 1), least, kMostRuns);
}
