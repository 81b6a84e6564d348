#include "core/kernel/sliding.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/kernel/envelope.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernel/sliding.cc"
#include "hwy/foreach_target.h"  // Must precede highway.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace warpkin::core::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<double> kDoubles;
constexpr hn::ScalableTag<float> kFloats;
constexpr hn::Half<decltype(kFloats)> kHalfFloats;
constexpr size_t kFloatLanes = hn::MaxLanes(kFloats);
using Floats = hn::Vec<decltype(kFloats)>;

// One vector of floats from two of doubles_at(position).
template <class DoublesAt>
HWY_INLINE Floats Narrowed(size_t at, DoublesAt doubles_at) {
  return hn::Combine(kFloats, hn::DemoteTo(kHalfFloats, doubles_at(at + kFloatLanes / 2)),
                     hn::DemoteTo(kHalfFloats, doubles_at(at)));
}

HWY_INLINE auto RunSum(const double* sums, size_t at, int width) {
  return hn::Sub(hn::LoadU(kDoubles, sums + at + width), hn::LoadU(kDoubles, sums + at));
}

HWY_INLINE Floats RunMeans(const double* sums, size_t at, int width) {
  const Floats sum = Narrowed(at, [&](size_t i) HWY_ATTR { return RunSum(sums, i, width); });
  return hn::Mul(sum, hn::Set(kFloats, 1.0F / static_cast<float>(width)));
}

// Returns whether every subsequence is trusted.
bool SetScales(SlidingChannel::Run run, size_t size, bool flat, Quantizer quantizer) {
  const bool z = run.normalize == Normalize::kZ && !flat;
  const bool centred = run.normalize != Normalize::kNone;
  const auto splat = [](double value)
                         HWY_ATTR { return hn::Set(kFloats, static_cast<float>(value)); };
  const double gain = flat ? 1 : (z ? std::sqrt(run.width) : 1 / run.unit) / quantizer.step;
  const Floats base = splat(((centred ? 0 : run.first) - quantizer.origin) / quantizer.step);
  const double error = 0x1p-51 * static_cast<double>(size) * run.squares[size];
  const Floats least_spread = splat(std::max(0x1p20 * error, gain * gain * 0x1p-38));
  Floats least_scale = splat(1);
  for (size_t at = 0; at + run.width <= size; at += kFloatLanes) {
    Floats scale = splat(gain);
    if (z) {
      const Floats spread = Narrowed(at, [&](size_t i) HWY_ATTR {
        const auto sum = RunSum(run.sums, i, run.width);
        return hn::NegMulAdd(hn::Mul(sum, hn::Set(kDoubles, 1.0 / run.width)), sum,
                             RunSum(run.squares, i, run.width));
      });
      scale = hn::IfThenElseZero(hn::Gt(spread, least_spread),
                                 hn::Div(scale, hn::Sqrt(hn::Max(spread, least_spread))));
    }
    hn::Store(scale, kFloats, run.scales + at);
    hn::Store(centred ? hn::NegMulAdd(RunMeans(run.sums, at, run.width), scale, base) : base,
              kFloats, run.shifts + at);
    const auto in_run = hn::FirstN(kFloats, std::min(size - run.width + 1 - at, kFloatLanes));
    least_scale = hn::IfThenElse(in_run, hn::Min(least_scale, scale), least_scale);
  }
  return hn::AllTrue(kFloats, hn::Gt(least_scale, hn::Zero(kFloats)));
}

#include "core/kernel/sum_bound.inc"

// Neighbouring positions are the lanes.
template <bool kSums>
HWY_INLINE void BoundsBy(SlidingChannel::Run run, const PaaQueryView& query,
                         ChannelPaaSegments paa_segments, float threshold,
                         std::span<float> bounds) {
  constexpr float kSlack = 0.5;  // For float32.
  constexpr int kPaaSegmentsBetweenChecks = 8;
  const auto paa_width = static_cast<int>(query.weight);
  const bool squares = query.pair == PairCost::kSquared;
  const int first_mean = paa_segments.first + (paa_segments.ends ? kEndPoints : 0);
  const int end = first_mean + paa_segments.count;
  std::array<float, kMaxPaaSegments> lows;
  std::array<float, kMaxPaaSegments> highs;
  for (int i = paa_segments.first; i < end; ++i) {
    lows[i] = static_cast<float>(query.paa.envelope.low[i]) - kSlack;
    highs[i] = static_cast<float>(query.paa.envelope.high[i]) + kSlack;
  }
  for (size_t at = 0; at < bounds.size() + run.width - paa_width; at += kFloatLanes) {
    hn::Store(RunMeans(run.sums, at, paa_width), kFloats, run.means + at);
  }
  const Floats zero = hn::Zero(kFloats);
  for (size_t at = 0; at < bounds.size(); at += kFloatLanes) {
    const Floats scale = hn::Load(kFloats, run.scales + at);
    const Floats shift = hn::Load(kFloats, run.shifts + at);
    Floats bound = hn::LoadU(kFloats, &bounds[at]);
    SumBound sum{zero, zero, zero};
    const auto take = [&](const float* values, int i) HWY_ATTR {
      const Floats code = hn::MulAdd(hn::LoadU(kFloats, values), scale, shift);
      if constexpr (kSums) return sum.Step(query.steps[i], code, code);
      const Floats gap =
          hn::Sub(code, hn::Clamp(code, hn::Set(kFloats, lows[i]), hn::Set(kFloats, highs[i])));
      sum.cost = squares ? hn::MulAdd(gap, gap, sum.cost) : hn::Add(sum.cost, hn::Abs(gap));
    };
    const auto add_to_bound = [&](float weight) HWY_ATTR {
      const Floats trusted = hn::IfThenElseZero(hn::Gt(scale, zero), hn::Set(kFloats, weight));
      bound = hn::MulAdd(std::exchange(sum.cost, zero), trusted, bound);
    };
    if (paa_segments.ends) {
      take(run.points + at, 0);
      if (run.width > 1) take(run.points + at + run.width - 1, 1);
      add_to_bound(1);
    }
    const float* mean = run.means + at + 1;
    for (int i = first_mean;
         i < end && !hn::AllTrue(kFloats, hn::Gt(bound, hn::Set(kFloats, threshold)));) {
      for (const int stop = std::min(end, i + kPaaSegmentsBetweenChecks); i < stop;
           mean += paa_width) {
        take(mean, i++);
      }
      add_to_bound(kSums ? 1 : query.weight);
    }
    hn::StoreU(bound, kFloats, &bounds[at]);
  }
}

void Bounds(const SlidingChannel::Run& run, const PaaQueryView& query,
            ChannelPaaSegments paa_segments, float threshold, std::span<float> bounds) {
  query.steps != nullptr ? BoundsBy<true>(run, query, paa_segments, threshold, bounds)
                         : BoundsBy<false>(run, query, paa_segments, threshold, bounds);
}

// Rounding keeps order, so the run's envelope stays one around the subsequence's codes.
void QuantizeSubsequence(const SlidingChannel::Run& run, int position, Code* codes, Code* lower,
                         Code* upper) {
  const Floats scale = hn::Set(kFloats, run.scales[position]);
  const Floats shift = hn::Set(kFloats, run.shifts[position]);
  const auto width = static_cast<size_t>(run.width);
  const auto quantize = [&](const float* from, Code* to, auto clamp) HWY_ATTR {
    const hn::ScalableTag<Code> narrow;
    // Adding 1.5 × 2²³ rounds to a whole number and leaves it in the low half of the word.
    const auto words = [&](size_t at) HWY_ATTR {
      const Floats code = clamp(hn::MulAdd(hn::LoadU(kFloats, from + at), scale, shift));
      return hn::BitCast(narrow, hn::Add(code, hn::Set(kFloats, 0x1.8p23F)));
    };
    const auto codes_at = [&](size_t at) HWY_ATTR {
      return hn::ConcatEven(narrow, words(at + kFloatLanes), words(at));
    };
    if (width < 2 * kFloatLanes) {
      return hn::BlendedStore(codes_at(0), hn::FirstN(narrow, width), narrow, to);
    }
    for (size_t i = 0; i < width; i += 2 * kFloatLanes) {
      const size_t at = std::min(i, width - 2 * kFloatLanes);
      hn::StoreU(codes_at(at), narrow, to + at);
    }
  };
  // Only the envelope, which takes in points beside the subsequence, can leave the quantiser.
  quantize(run.points + position, codes, [](Floats code) HWY_ATTR { return code; });
  if (lower == nullptr) return;
  quantize(run.lower + position, lower,
           [](Floats code) HWY_ATTR { return hn::Max(code, hn::Zero(kFloats)); });
  quantize(run.upper + position, upper,
           [](Floats code) HWY_ATTR { return hn::Min(code, hn::Set(kFloats, kMaxCode)); });
}

size_t FindNaN(std::span<const double> values) {
  size_t at = 0;
  for (; at + hn::Lanes(kDoubles) <= values.size(); at += hn::Lanes(kDoubles)) {
    if (!hn::AllFalse(kDoubles, hn::IsNaN(hn::LoadU(kDoubles, &values[at])))) break;
  }
  while (at < values.size() && !std::isnan(values[at])) ++at;
  return at;
}

void Within(std::span<const float> bounds, float threshold, std::vector<Candidate>& out) {
  for (size_t at = 0; at < bounds.size(); at += kFloatLanes) {
    if (hn::AllFalse(kFloats, hn::Le(hn::LoadU(kFloats, &bounds[at]), hn::Set(kFloats, threshold))))
      continue;
    for (size_t i = at; i < std::min(at + kFloatLanes, bounds.size()); ++i) {
      if (bounds[i] <= threshold) out.push_back({bounds[i], static_cast<int>(i)});
    }
  }
}

}  // namespace warpkin::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpkin::core {

constexpr size_t kMostFloatLanes = kVectorBytes / sizeof(float);

HWY_EXPORT(SetScales);
HWY_EXPORT(Bounds);
HWY_EXPORT(QuantizeSubsequence);
HWY_EXPORT(FindNaN);
HWY_EXPORT(Within);

size_t FirstNaN(std::span<const double> values) { return HWY_DYNAMIC_DISPATCH(FindNaN)(values); }

void AppendWithin(std::span<const float> bounds, float threshold, std::vector<Candidate>& out) {
  HWY_DYNAMIC_DISPATCH(Within)(bounds, threshold, out);
}

void SlidingChannel::Start(std::span<const double> values, int width, int radius,
                           Normalize normalize) {
  values_ = values;
  radius_ = radius;
  enveloped_ = false;
  extent_ = ExtentOf(values);
  const double first = values[0];
  const double unit = std::ldexp(0.5, -std::ilogb(std::max(extent_.high - extent_.low, 1e-136)));
  const size_t stride = (values.size() / kMostFloatLanes + 3) * kMostFloatLanes;
  double* const sums = doubles_.Reserve(2 * stride);
  double* const squares = sums + stride;
  float* const points = floats_.Reserve(6 * stride);
  const auto floats = [&](size_t index) { return points + index * stride; };
  run_ = {width,  normalize, first,     unit,      sums,      squares,
          points, floats(1), floats(2), floats(3), floats(4), floats(5)};
  double sum = sums[0] = 0;
  double square = squares[0] = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    const double value = (values[i] - first) * unit;
    points[i] = static_cast<float>(value);
    sums[i + 1] = sum += value;
    squares[i + 1] = square += value * value;
  }
}

Extent SlidingChannel::PreparedExtent() const {
  if (run_.normalize == Normalize::kNone) return extent_;
  const double reach =
      run_.normalize == Normalize::kZ ? std::sqrt(run_.width) : extent_.high - extent_.low;
  return {-reach, reach};
}

void SlidingChannel::UseQuantizer(Quantizer quantizer) {
  quantizer_ = quantizer;
  trusts_all_ =
      HWY_DYNAMIC_DISPATCH(SetScales)(run_, values_.size(), extent_.low == extent_.high, quantizer);
}

void SlidingChannel::AddBounds(const PaaQueryView& query, ChannelPaaSegments paa_segments,
                               float threshold, std::span<float> bounds) {
  HWY_DYNAMIC_DISPATCH(Bounds)(run_, query, paa_segments, threshold, bounds);
}

void SlidingChannel::QuantizeAt(int position, Code* codes, Code* lower, Code* upper) {
  const Band band{radius_, radius_};
  const auto width = static_cast<size_t>(run_.width);
  if (!Trusts(position)) {
    prepared_.resize(width);
    Prepare({values_.subspan(position, width)}, run_.width, run_.normalize, prepared_);
    Quantize(prepared_, quantizer_, codes);
    if (lower != nullptr)
      Envelope<Code>({codes, width}, band, run_.width, lower, upper, code_scratch_);
    return;
  }
  if (lower != nullptr && !enveloped_) {
    Envelope<float>({run_.points, values_.size()}, band, static_cast<int>(values_.size()),
                    run_.lower, run_.upper, float_scratch_);
    enveloped_ = true;
  }
  HWY_DYNAMIC_DISPATCH(QuantizeSubsequence)(run_, position, codes, lower, upper);
}

}  // namespace warpkin::core
#endif
