#include "core/cascade/paa_query.h"

#include <algorithm>
#include <limits>

namespace warpkin::core {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

}  // namespace

void PaaQuery::Start(const QuantizedQuery& quantized, const PaaLayout& layout, bool wanted) {
  const MeasureTraits& traits = quantized.traits();
  const bool sums = traits.row_skip == SkipCost::kToGap;
  bounds_ = wanted && (sums || !traits.skips());
  auto& [low, high, lower, upper] = means_;
  query_ = {.pair = traits.pair == PairCost::kAbsolute ? PairCost::kAbsolute : PairCost::kSquared,
            .paa_segments = wanted ? layout.count() : 0,
            .weight = static_cast<float>(layout.width()),
            .both_ways = !sums && quantized.envelopes_fit() && quantized.reversible(),
            .paa = {{low.data(), high.data()}, {lower.data(), upper.data()}},
            .steps = sums ? steps_.data() : nullptr};
  sums ? SetSteps(quantized, layout) : SetMeans(quantized, layout);
}

float PaaQuery::Threshold(float bound_threshold) const {
  return bounds_ ? bound_threshold : kInfinity;
}

// The cost of a gap is convex, so the gap between two means bounds the mean of the gaps.
void PaaQuery::SetMeans(const QuantizedQuery& quantized, const PaaLayout& layout) {
  const int stride = quantized.rows().longest;
  auto& [low, high, lower, upper] = means_;
  layout.Means(quantized.envelope().low, stride, lower.data());
  layout.Means(quantized.envelope().high, stride, upper.data());
  if (query_.both_ways) layout.Means(quantized.points(), stride, low.data());
  high = low;
  // Means are rounded down, so two of them may be a code farther apart than the true ones.
  for (size_t i = 0; i < low.size(); ++i) {
    for (Code* end : {&low[i], &lower[i]}) *end = std::max<Code>(*end, 1) - 1;
    for (Code* end : {&high[i], &upper[i]}) ++*end;
  }
}

// A mean is taken to be up to 2 codes more, and 1 less. One is for its rounding down. The others
// cover float32, whose error in a sum of n codes, n / 512, is far below a piece's width.
void PaaQuery::SetSteps(const QuantizedQuery& quantized, const PaaLayout& layout) {
  const int length = quantized.length();
  double gap = 0;
  // The step over `width` points of a candidate, up to and including its `row`-th.
  const auto step_to = [&](int row, double width) {
    const auto [least, most] =
        std::minmax_element(sums_.begin() + std::max(row - quantized.band().before, 0),
                            sums_.begin() + std::min(row + quantized.band().after, length) + 1);
    return SumStep{.weight = static_cast<float>(width),
                   .low = static_cast<float>(-width * (gap + 1)),
                   .high = static_cast<float>(-width * (gap - 2)),
                   .least = static_cast<float>(*least),
                   .most = static_cast<float>(*most)};
  };
  steps_.fill({.least = -kInfinity, .most = kInfinity});
  sums_.resize(length + 1);
  const Code* point = quantized.points();
  for (int channel = 0, index = kEndPoints; channel < layout.channels(); ++channel) {
    gap = quantized.gap(channel);
    for (int i = 0; i < length; ++i) sums_[i + 1] = sums_[i] + *point++ - gap;
    const SumStep start = step_to(1, 1);
    if (channel == 0) steps_[0] = start;
    for (int paa_segment = 1; paa_segment <= layout.per_channel(); ++paa_segment) {
      SumStep& step = steps_[index++] = step_to(1 + paa_segment * layout.width(), layout.width());
      if (channel == 0 || paa_segment > 1) continue;
      // Only the first channel's first point is known.
      step.carry = 0;
      step.low += start.least;
      step.high += start.most;
    }
  }
}

}  // namespace warpkin::core
