#include "core/kernel/sliding.h"

#include <algorithm>
#include <array>
#include <cmath>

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

// For each subsequence in a vector from `at` on, the sum of its squared deviations from its mean.
HWY_INLINE Floats SquaredDeviations(const SlidingChannel::Run& run, size_t at) {
  return Narrowed(at, [&](size_t i) HWY_ATTR {
    const auto sum = RunSum(run.sums, i, run.width);
    const auto mean = hn::Mul(sum, hn::Set(kDoubles, 1.0 / run.width));
    return hn::NegMulAdd(mean, sum, RunSum(run.squares, i, run.width));
  });
}

// Sets the run's points, and their running sums. Within a vector, sums double their reach each
// step.
void SetSums(SlidingChannel::Run run, std::span<const double> values) {
  constexpr size_t kLanes = hn::MaxLanes(kDoubles);
  const hn::RebindToSigned<decltype(kDoubles)> indices;
  const auto from = [&](auto lanes) HWY_ATTR { return hn::IndicesFromVec(kDoubles, lanes); };
  const auto accumulate = [&](auto terms, auto& total, double* out) HWY_ATTR {
#pragma GCC unroll 3
    for (int64_t reach = 1; reach < int64_t{kLanes}; reach *= 2) {
      const auto earlier = hn::Max(hn::Iota(indices, -reach), hn::Zero(indices));
      const auto moved = hn::TableLookupLanes(terms, from(earlier));
      terms = hn::Add(terms, hn::IfThenZeroElse(hn::FirstN(kDoubles, reach), moved));
    }
    hn::StoreU(hn::Add(total, terms), kDoubles, out);
    total = hn::Add(total, hn::TableLookupLanes(terms, from(hn::Set(indices, kLanes - 1))));
  };
  auto sum = hn::Zero(kDoubles);
  auto square = hn::Zero(kDoubles);
  run.sums[0] = 0;
  run.squares[0] = 0;
  const auto take = [&](const double* vector, size_t at) HWY_ATTR {
    const auto offset = hn::Sub(hn::LoadU(kDoubles, vector), hn::Set(kDoubles, run.first));
    const auto value = hn::Mul(offset, hn::Set(kDoubles, run.unit));
    hn::StoreU(hn::DemoteTo(kHalfFloats, value), kHalfFloats, run.points + at);
    accumulate(value, sum, run.sums + at + 1);
    accumulate(hn::Mul(value, value), square, run.squares + at + 1);
  };
  size_t at = 0;
  for (; at + kLanes <= values.size(); at += kLanes) take(&values[at], at);
  std::array<double, kLanes> rest;
  rest.fill(run.first);
  std::ranges::copy(values.subspan(at), rest.begin());
  take(rest.data(), at);
}

// Sets the run's scales and shifts, and returns whether every subsequence is trusted.
bool SetScales(SlidingChannel::Run run, size_t size, bool flat, Quantizer quantizer) {
  const bool z = run.normalize == Normalize::kZ && !flat;
  const bool centred = run.normalize != Normalize::kNone;
  const auto splat = [](double value)
                         HWY_ATTR { return hn::Set(kFloats, static_cast<float>(value)); };
  const double to_prepared = z ? std::sqrt(run.width) : 1 / run.unit;
  const double gain = flat ? 1 : to_prepared / quantizer.step;
  const double offset = centred ? 0 : run.first;
  const Floats base = splat((offset - quantizer.origin) / quantizer.step);
  const double error = 0x1p-51 * static_cast<double>(size) * run.squares[size];
  const Floats least_spread = splat(std::max(0x1p20 * error, gain * gain * 0x1p-38));
  Floats least_scale = splat(1);
  for (size_t at = 0; at + run.width <= size; at += kFloatLanes) {
    Floats scale = splat(gain);
    if (z) {
      const Floats spread = SquaredDeviations(run, at);
      const auto trusted = hn::Gt(spread, least_spread);
      const Floats root = hn::Sqrt(hn::Max(spread, least_spread));
      scale = hn::IfThenElseZero(trusted, hn::Div(scale, root));
    }
    hn::Store(scale, kFloats, run.scales + at);
    Floats shift = base;
    if (centred) shift = hn::NegMulAdd(RunMeans(run.sums, at, run.width), scale, base);
    hn::Store(shift, kFloats, run.shifts + at);
    const auto in_run = hn::FirstN(kFloats, std::min(size - run.width + 1 - at, kFloatLanes));
    least_scale = hn::IfThenElse(in_run, hn::Min(least_scale, scale), least_scale);
  }
  return hn::AllTrue(kFloats, hn::Gt(least_scale, hn::Zero(kFloats)));
}

#include "core/kernel/sum_bound.inc"

// The running-sum bound if `kSums`, and otherwise LB_PAA. Neighbouring positions are the lanes.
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
    SumBound sum{.low = zero, .high = zero, .cost = zero};
    const auto take = [&](const float* values, int i) HWY_ATTR {
      const Floats code = hn::MulAdd(hn::LoadU(kFloats, values), scale, shift);
      if constexpr (kSums) return sum.Step(query.steps[i], code, code);
      const Floats nearest = hn::Clamp(code, hn::Set(kFloats, lows[i]), hn::Set(kFloats, highs[i]));
      const Floats apart = hn::Sub(code, nearest);
      sum.cost = squares ? hn::MulAdd(apart, apart, sum.cost) : hn::Add(sum.cost, hn::Abs(apart));
    };
    const auto add_to_bound = [&](float weight) HWY_ATTR {
      const Floats trusted = hn::IfThenElseZero(hn::Gt(scale, zero), hn::Set(kFloats, weight));
      bound = hn::MulAdd(sum.cost, trusted, bound);
      sum.cost = zero;
    };
    if (paa_segments.ends) {
      take(run.points + at, 0);
      if (run.width > 1) take(run.points + at + run.width - 1, 1);
      add_to_bound(1);
    }
    const float* mean = run.means + at + 1;
    int next = first_mean;
    while (next < end && !hn::AllTrue(kFloats, hn::Gt(bound, hn::Set(kFloats, threshold)))) {
      const int stop = std::min(end, next + kPaaSegmentsBetweenChecks);
      for (; next < stop; ++next) {
        take(mean, next);
        mean += paa_width;
      }
      add_to_bound(kSums ? 1 : query.weight);
    }
    hn::StoreU(bound, kFloats, &bounds[at]);
  }
}

void Bounds(const SlidingChannel::Run& run, const PaaQueryView& query,
            ChannelPaaSegments paa_segments, float threshold, std::span<float> bounds) {
  if (query.steps != nullptr) {
    BoundsBy<true>(run, query, paa_segments, threshold, bounds);
  } else {
    BoundsBy<false>(run, query, paa_segments, threshold, bounds);
  }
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
  // Only the envelope, which takes in points beside the subsequence, can leave the range of codes.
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
    const auto within = hn::Le(hn::LoadU(kFloats, &bounds[at]), hn::Set(kFloats, threshold));
    if (hn::AllFalse(kFloats, within)) continue;
    std::array<Candidate, kFloatLanes> found;
    size_t count = 0;
    for (size_t i = at; i < std::min(at + kFloatLanes, bounds.size()); ++i) {
      found[count] = {.bound = bounds[i], .index = static_cast<int>(i)};
      count += bounds[i] <= threshold ? 1 : 0;
    }
    out.insert(out.end(), found.begin(), found.begin() + count);
  }
}

}  // namespace warpkin::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpkin::core {

constexpr size_t kMostFloatLanes = kVectorBytes / sizeof(float);

HWY_EXPORT(SetSums);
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
  // A power of two, so that scaling by it is exact.
  const double range = std::max(extent_.high - extent_.low, 1e-136);
  const double unit = std::ldexp(0.5, -std::ilogb(range));
  const size_t stride = (values.size() / kMostFloatLanes + 3) * kMostFloatLanes;
  double* const sums = doubles_.Reserve(2 * stride);
  double* const squares = sums + stride;
  float* const points = floats_.Reserve(6 * stride);
  const auto floats = [&](size_t index) { return points + index * stride; };
  run_ = {.width = width,
          .normalize = normalize,
          .first = first,
          .unit = unit,
          .sums = sums,
          .squares = squares,
          .points = points,
          .lower = floats(1),
          .upper = floats(2),
          .scales = floats(3),
          .shifts = floats(4),
          .means = floats(5)};
  HWY_DYNAMIC_DISPATCH(SetSums)(run_, values);
}

Extent SlidingChannel::PreparedExtent() const {
  if (run_.normalize == Normalize::kNone) return extent_;
  const double reach =
      run_.normalize == Normalize::kZ ? std::sqrt(run_.width) : extent_.high - extent_.low;
  return {.low = -reach, .high = reach};
}

void SlidingChannel::UseQuantizer(Quantizer quantizer) {
  quantizer_ = quantizer;
  const bool flat = extent_.low == extent_.high;
  trusts_all_ = HWY_DYNAMIC_DISPATCH(SetScales)(run_, values_.size(), flat, quantizer);
}

void SlidingChannel::AddBounds(const PaaQueryView& query, ChannelPaaSegments paa_segments,
                               float threshold, std::span<float> bounds) {
  HWY_DYNAMIC_DISPATCH(Bounds)(run_, query, paa_segments, threshold, bounds);
}

void SlidingChannel::EnsureEnvelope() {
  if (enveloped_) return;
  Envelope<float>({run_.points, values_.size()}, {.before = radius_, .after = radius_},
                  static_cast<int>(values_.size()), run_.lower, run_.upper, float_scratch_);
  enveloped_ = true;
}

void SlidingChannel::QuantizeAt(int position, Code* codes, Code* lower, Code* upper) {
  const Band band{.before = radius_, .after = radius_};
  const auto width = static_cast<size_t>(run_.width);
  if (!Trusts(position)) {
    prepared_.resize(width);
    Prepare({.data = values_.subspan(position, width)}, run_.width, run_.normalize, prepared_);
    Quantize(prepared_, quantizer_, codes);
    if (lower != nullptr) {
      Envelope<Code>({codes, width}, band, run_.width, lower, upper, code_scratch_);
    }
    return;
  }
  if (lower != nullptr) EnsureEnvelope();
  HWY_DYNAMIC_DISPATCH(QuantizeSubsequence)(run_, position, codes, lower, upper);
}

}  // namespace warpkin::core
#endif
