#include "core/kernel/envelope.h"

#include <algorithm>
#include <cstring>
#include <tuple>

#include "core/kernel/quantizer.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernel/envelope.cc"
#include "hwy/foreach_target.h"  // Must precede highway.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace warpkin::core::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Entry i holds the extremes of the `run` points from i on. Each pass doubles that run, until it is
// as wide as the band.
template <class T>
void EnvelopeOf(std::span<const T> values, Band band, int length, T* lower, T* upper,
                AlignedArray<T>& scratch) {
  const hn::ScalableTag<T> d;
  const int lanes = static_cast<int>(hn::Lanes(d));
  const int size = static_cast<int>(values.size());
  const int before = std::min(band.before, length - 1);
  const int width = before + 1 + std::min(band.after, size - 1);
  const int padded = length + width - 1;
  const int stride = (padded / lanes + 2) * lanes;
  T* const lows = scratch.Reserve(2 * static_cast<size_t>(stride));
  T* const highs = lows + stride;

  // Pad the series with its end points, so that every entry has a whole run.
  const int copied = std::min(size, padded - before);
  for (int i = 0; i < before; i += lanes) hn::Store(hn::Set(d, values.front()), d, lows + i);
  std::memcpy(lows + before, values.data(), copied * sizeof(T));
  for (int i = before + copied; i < padded; i += lanes) {
    hn::StoreU(hn::Set(d, values.back()), d, lows + i);
  }

  const T* tops = lows;  // Before the first pass, a point is its own minimum and maximum.
  for (int run = 1; run < width;) {
    const int shift = std::min(run, width - run);
    run += shift;
    for (int i = 0; i <= padded - run; i += lanes) {
      const auto high = hn::Max(hn::Load(d, tops + i), hn::LoadU(d, tops + i + shift));
      hn::Store(high, d, highs + i);
      const auto low = hn::Min(hn::Load(d, lows + i), hn::LoadU(d, lows + i + shift));
      hn::Store(low, d, lows + i);
    }
    tops = highs;
  }
  std::memcpy(lower, lows, length * sizeof(T));
  std::memcpy(upper, tops, length * sizeof(T));
}

// Highway dispatches plain functions only, so this one hands out the template's instances.
auto Envelopes() { return std::tuple(&EnvelopeOf<Code>, &EnvelopeOf<float>, &EnvelopeOf<double>); }

}  // namespace warpkin::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpkin::core {

HWY_EXPORT(Envelopes);

template <class T>
void Envelope(std::span<const T> values, Band band, int length, T* lower, T* upper,
              AlignedArray<T>& scratch) {
  const auto instances = HWY_DYNAMIC_DISPATCH(Envelopes)();
  const auto envelope = std::get<decltype(&Envelope<T>)>(instances);
  envelope(values, band, length, lower, upper, scratch);
}

template void Envelope(std::span<const Code>, Band, int, Code*, Code*, AlignedArray<Code>&);
template void Envelope(std::span<const float>, Band, int, float*, float*, AlignedArray<float>&);
template void Envelope(std::span<const double>, Band, int, double*, double*, AlignedArray<double>&);

}  // namespace warpkin::core
#endif
