#include "core/kernel/quantizer.h"

#include <cstddef>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernel/quantizer.cc"
#include "hwy/foreach_target.h"  // Must precede highway.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace warpkin::core::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Calls step(tag, index) for vectors that cover `size` values; the last may overlap the one before.
template <class Step>
HWY_INLINE void Cover(size_t size, Step step) {
  const hn::ScalableTag<double> d;
  const size_t lanes = hn::Lanes(d);
  if (size < lanes) {
    for (size_t i = 0; i < size; ++i) step(hn::CappedTag<double, 1>(), i);
    return;
  }
  for (size_t i = 0; i + lanes < size; i += lanes) step(d, i);
  step(d, size - lanes);
}

Extent FindExtent(std::span<const double> values) {
  const hn::ScalableTag<double> d;
  auto low = hn::Set(d, values[0]);
  auto high = low;
  size_t i = 0;
  for (; i + hn::Lanes(d) <= values.size(); i += hn::Lanes(d)) {
    low = hn::Min(low, hn::LoadU(d, &values[i]));
    high = hn::Max(high, hn::LoadU(d, &values[i]));
  }
  Extent extent{.low = hn::GetLane(hn::MinOfLanes(d, low)),
                .high = hn::GetLane(hn::MaxOfLanes(d, high))};
  for (; i < values.size(); ++i) extent = extent.Union({.low = values[i], .high = values[i]});
  return extent;
}

void RoundToCodes(std::span<const double> values, Quantizer quantizer, Code* out) {
  const double scale = 1 / quantizer.step;
  Cover(values.size(), [&](auto d, size_t i) HWY_ATTR {
    const hn::Rebind<int32_t, decltype(d)> wholes;
    const hn::Rebind<Code, decltype(d)> codes;
    const auto offset = hn::Sub(hn::LoadU(d, &values[i]), hn::Set(d, quantizer.origin));
    const auto raised = hn::MulAdd(offset, hn::Set(d, scale), hn::Set(d, 0.5));
    const auto clamped = hn::Clamp(raised, hn::Zero(d), hn::Set(d, kMaxCode));
    hn::StoreU(hn::DemoteTo(codes, hn::DemoteTo(wholes, clamped)), codes, out + i);
  });
}

}  // namespace warpkin::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpkin::core {

HWY_EXPORT(FindExtent);
HWY_EXPORT(RoundToCodes);

ChannelQuantizers ChannelQuantizers::Over(std::span<const Extent> extents) {
  // The least step keeps float64's underflow, which treats tiny squares as zero, far below one
  // squared step.
  ChannelQuantizers quantizers{.step = 1e-140};
  for (const auto [low, high] : extents) {
    quantizers.origins.push_back(low);
    quantizers.step = std::max(quantizers.step, (high - low) / kMaxCode);
  }
  return quantizers;
}

Extent ExtentOf(std::span<const double> values) { return HWY_DYNAMIC_DISPATCH(FindExtent)(values); }

void Quantize(std::span<const double> values, Quantizer quantizer, Code* out) {
  HWY_DYNAMIC_DISPATCH(RoundToCodes)(values, quantizer, out);
}

void MeanCodes(const Code* codes, int width, int count, Code* out) {
  for (int run = 0; run < count; ++run) {
    uint32_t sum = 0;
    for (int i = 0; i < width; ++i) sum += codes[i];
    out[run] = static_cast<Code>(sum / static_cast<uint32_t>(width));
    codes += width;
  }
}

}  // namespace warpkin::core
#endif
