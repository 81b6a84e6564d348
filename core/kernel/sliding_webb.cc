// LB_Webb for subsequences of a run, where they lie.

#include <algorithm>
#include <array>

#include "core/kernel/sliding.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernel/sliding_webb.cc"
#include "hwy/foreach_target.h"  // Must precede highway.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace warpkin::core::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> kFloats;
constexpr size_t kFloatLanes = hn::MaxLanes(kFloats);
using Floats = hn::Vec<decltype(kFloats)>;

// A few points of a query, which stay in registers while they meet one subsequence after another.
class WebbSlice {
 public:
  static constexpr size_t kVectors = 4;
  static constexpr size_t kPoints = kVectors * kFloatLanes;

  HWY_INLINE WebbSlice(const WebbQuery& query, size_t first, size_t width) {
#pragma GCC unroll 4
    for (size_t v = 0; v < kVectors; ++v) {
      const size_t at = std::min(first + v * kFloatLanes, width);
      const auto load = [at](const Code* codes) HWY_ATTR {
        const hn::Rebind<Code, decltype(kFloats)> narrow;
        const hn::RebindToSigned<decltype(kFloats)> wide;
        return hn::ConvertTo(kFloats, hn::PromoteTo(wide, hn::LoadU(narrow, codes + at)));
      };
      parts_[v] = {.points = load(query.points),
                   .lower = load(query.envelope.low),
                   .upper = load(query.envelope.high),
                   .inner_low = load(query.inner_envelope.low),
                   .inner_high = load(query.inner_envelope.high),
                   .in_query = hn::FirstN(kFloats, std::min(width - at, kFloatLanes)),
                   .at = at};
    }
  }

  // Its terms of LB_Webb. The subsequence's codes are not rounded, and so need not be stored.
  HWY_INLINE float Cost(const SlidingChannel::Run& run, int position) const {
    const Floats scale = hn::Set(kFloats, run.scales[position]);
    const Floats shift = hn::Set(kFloats, run.shifts[position]);
    Floats sum = hn::Zero(kFloats);
#pragma GCC unroll 4
    for (const Part& part : parts_) {
      const auto codes = [&](const float* values) HWY_ATTR {
        return hn::MulAdd(hn::LoadU(kFloats, values + position + part.at), scale, shift);
      };
      const Floats points = codes(run.points);
      const Floats forward = hn::Sub(points, hn::Clamp(points, part.lower, part.upper));
      const Floats nearest = hn::Clamp(part.points, codes(run.lower), codes(run.upper));
      const Floats reverse = hn::Sub(nearest, part.points);
      const Floats covered = hn::Sub(nearest, hn::Clamp(nearest, part.inner_low, part.inner_high));
      const Floats uncovered = hn::NegMulAdd(covered, covered, hn::Mul(reverse, reverse));
      const Floats terms = hn::MulAdd(forward, forward, uncovered);
      sum = hn::Add(sum, hn::IfThenElseZero(part.in_query, terms));
    }
    return hn::GetLane(hn::SumOfLanes(kFloats, sum));
  }

 private:
  struct Part {
    Floats points;
    Floats lower;
    Floats upper;
    Floats inner_low;
    Floats inner_high;
    hn::Mask<decltype(kFloats)> in_query;
    size_t at;
  };

  std::array<Part, kVectors> parts_;
};

size_t SlidingWebb(SlidingChannel::Run run, const WebbQuery& query, std::span<Candidate> candidates,
                   float threshold) {
  const auto width = static_cast<size_t>(run.width);
  for (size_t first = 0; first < width && !candidates.empty(); first += WebbSlice::kPoints) {
    const WebbSlice slice(query, first, width);
    size_t count = 0;
    for (Candidate candidate : candidates) {
      candidate.bound += slice.Cost(run, candidate.index);
      // Always written, and kept only if counted: a branch here would often be mispredicted.
      candidates[count] = candidate;
      count += candidate.bound <= threshold ? 1 : 0;
    }
    candidates = candidates.first(count);
  }
  return candidates.size();
}

}  // namespace warpkin::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpkin::core {

HWY_EXPORT(SlidingWebb);

size_t SlidingChannel::PruneByWebb(const WebbQuery& query, std::span<Candidate> candidates,
                                   float threshold) {
  if (candidates.empty()) return 0;
  EnsureEnvelope();
  return HWY_DYNAMIC_DISPATCH(SlidingWebb)(run_, query, candidates, threshold);
}

}  // namespace warpkin::core
#endif
