// Turns one series a lane into one vector a point. Included once for each instruction set.

// Loads a square of words, the i-th vector from address(i), and transposes it by perfect
// unshuffles.
template <class D, class Address>
HWY_INLINE std::array<hn::Vec<D>, hn::MaxLanes(D())> LoadTransposed(D d, Address address) {
  constexpr size_t kSize = hn::MaxLanes(D());
  std::array<hn::Vec<D>, kSize> square;
#pragma GCC unroll 16
  for (size_t i = 0; i < kSize; ++i) {
    const auto* from = address(i);
    square[i] = hn::BitCast(d, hn::LoadU(hn::ScalableTag<std::decay_t<decltype(*from)>>(), from));
  }
#pragma GCC unroll 4
  for (size_t sorted = 1; sorted < kSize; sorted *= 2) {
    const auto before = square;
#pragma GCC unroll 8
    for (size_t i = 0; i < kSize / 2; ++i) {
      square[i] = hn::ConcatEven(d, before[2 * i + 1], before[2 * i]);
      square[i + kSize / 2] = hn::ConcatOdd(d, before[2 * i + 1], before[2 * i]);
    }
  }
  return square;
}

// Writes the lanes' points to `out` as [row][channel][lane], for `rows` rows and up to kMaxLanes
// more. Rows past a lane's end, and lanes past the last, get arbitrary finite values.
template <class T>
HWY_NOINLINE void Transpose(std::span<const Lane<T>> lanes, int rows, int channels, T* out) {
  const hn::ScalableTag<T> d;
  constexpr size_t kLanes = hn::MaxLanes(d);
  const size_t row_size = kLanes * channels;
  const auto lane = [&](size_t i) -> const Lane<T>& {
    return lanes[std::min(i, lanes.size() - 1)];
  };
  for (int channel = 0; channel < channels; ++channel) {
    std::array<const T*, kLanes> starts;
    for (size_t i = 0; i < kLanes; ++i) {
      starts[i] = lane(i).values + channel * lane(i).stride;
    }
    T* to = out + channel * kLanes;
    for (ptrdiff_t row = 0; row < rows; row += kLanes) {
      if constexpr (std::is_same_v<T, Code>) {
        // A word holds two consecutive codes, the earlier in its low half.
        const hn::ScalableTag<uint32_t> words;
        const auto even = LoadTransposed(words, [&](size_t i) { return starts[2 * i] + row; });
        const auto odd = LoadTransposed(words, [&](size_t i) { return starts[2 * i + 1] + row; });
#pragma GCC unroll 16
        for (size_t i = 0; i < kLanes / 2; ++i) {
          const auto earlier =
              hn::OddEven(hn::BitCast(d, hn::ShiftLeft<16>(odd[i])), hn::BitCast(d, even[i]));
          hn::Store(earlier, d, to);
          const auto later =
              hn::OddEven(hn::BitCast(d, odd[i]), hn::BitCast(d, hn::ShiftRight<16>(even[i])));
          hn::Store(later, d, to + row_size);
          to += 2 * row_size;
        }
      } else {
        const auto square = LoadTransposed(
            d, [&](size_t i) { return starts[i] + std::min<ptrdiff_t>(row, lane(i).length); });
#pragma GCC unroll 8
        for (size_t i = 0; i < kLanes; ++i) {
          hn::Store(square[i], d, to);
          to += row_size;
        }
      }
    }
  }
}
