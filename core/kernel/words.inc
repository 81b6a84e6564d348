// Sums over pairs of codes in 32-bit lanes. Included after intervals.inc, for each instruction set.

constexpr hn::ScalableTag<uint32_t> kWords;
constexpr hn::ScalableTag<int32_t> kInts;
using Words = hn::Vec<decltype(kWords)>;

// The same two codes in every word.
HWY_INLINE Codes RepeatPair(const Code* two) {
  uint32_t both = 0;
  std::memcpy(&both, two, sizeof both);
  return hn::BitCast(kCodes, hn::Set(kWords, both));
}

// Each word sums the products of its two codes in two factors, and wraps around at 2³².
struct ProductSums {
  static HWY_INLINE ProductSums Zero() {
    return {.first = hn::Zero(kInts), .second = hn::Zero(kInts)};
  }

  HWY_INLINE void Add(Codes a, Codes b) {
    const hn::ScalableTag<int16_t> shorts;
    first = hn::ReorderWidenMulAccumulate(kInts, hn::BitCast(shorts, a), hn::BitCast(shorts, b),
                                          first, second);
  }
  HWY_INLINE Words Total() const {
    return hn::BitCast(kWords, hn::RearrangeToOddPlusEven(first, second));
  }

  // How the products are divided between the two depends on the instruction set.
  hn::Vec<decltype(kInts)> first;
  hn::Vec<decltype(kInts)> second;
};

HWY_INLINE Words Products(Codes a, Codes b) {
  ProductSums sums = ProductSums::Zero();
  sums.Add(a, b);
  return sums.Total();
}

// A bit for each lane of the mask.
template <class D>
HWY_INLINE uint32_t BitsOf(D d, hn::Mask<D> mask) {
  uint64_t bits = 0;
  hn::StoreMaskBits(d, mask, reinterpret_cast<uint8_t*>(&bits));
  return static_cast<uint32_t>(bits);
}
