#include "core/cascade/paa_query.h"

#include <algorithm>
#include <limits>

namespace warpkin::core {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

}  // namespace

void PaaQuery::Start(const QuantizedQuery& quantized, const PaaLayout& layout, bool wanted,
                     bool stored) {
  const MeasureTraits& traits = quantized.traits();
  const bool sums = traits.row_skip == SkipCost::kToGap;
  const bool capped = stored && traits.skips() && !sums && quantized.RowTerms().cap() > 0 &&
                      quantized.rows().envelope_radius >= layout.width() - 1;
  gives_bounds_ = wanted && (sums || capped || !traits.skips());
  auto& [low, high, lower, upper] = means_;
  view_ = {.pair = traits.pair == PairCost::kAbsolute ? PairCost::kAbsolute : PairCost::kSquared,
           .paa_segments = wanted ? layout.count() : 0,
           .weight = static_cast<float>(layout.width()),
           .both_ways = !sums && !capped && !traits.looks_back() && quantized.envelopes_fit() &&
                        quantized.reversible(),
           .paa = {.points = {.low = low.data(), .high = high.data()},
                   .envelope = {.low = lower.data(), .high = upper.data()}},
           .steps = sums ? steps_.data() : nullptr};
  if (sums) {
    SetSteps(quantized, layout);
  } else {
    SetMeans(quantized, layout);
  }
  if (capped) SetCap(quantized, layout);
}

float PaaQuery::Threshold(float bound_threshold) const {
  return gives_bounds_ ? bound_threshold : kInfinity;
}

// A pair's cost is convex in its difference, so the cost between two means is at most the mean of
// the costs.
void PaaQuery::SetMeans(const QuantizedQuery& quantized, const PaaLayout& layout) {
  const int stride = quantized.rows().longest;
  auto& [low, high, lower, upper] = means_;
  // Where the means give only an order, the points tell more than a wide envelope.
  const bool by_points = !gives_bounds_ && quantized.favours_diagonal();
  const Intervals near = by_points ? Intervals::Points(quantized.points()) : quantized.envelope();
  layout.Means(near.low, stride, lower.data());
  layout.Means(near.high, stride, upper.data());
  if (view_.both_ways) layout.Means(quantized.points(), stride, low.data());
  high = low;
  // Means are rounded down, so two of them may be a code farther apart than the true ones.
  for (size_t i = 0; i < low.size(); ++i) {
    low[i] = std::max<Code>(low[i], 1) - 1;
    lower[i] = std::max<Code>(lower[i], 1) - 1;
    ++high[i];
    ++upper[i];
  }
}

// Follows SetMeans. No PAA segment of full width has a row's last point, so every term has all its
// shares. Under a count, one mismatch may show on every channel.
void PaaQuery::SetCap(const QuantizedQuery& quantized, const PaaLayout& layout) {
  const TermCost terms = quantized.RowTerms();
  const bool counts = terms.pair == PairCost::kMismatch;
  const int tolerance = counts ? terms.tolerance : 0;
  const auto lowered = [&](int code) { return static_cast<Code>(std::max(code - tolerance, 0)); };
  const auto raised = [&](int code) {
    return static_cast<Code>(std::min<int>(code + tolerance, kMaxCode));
  };
  auto& [low, high, lower, upper] = means_;
  const Intervals envelope = quantized.envelope();
  const auto width = static_cast<size_t>(layout.width());
  for (int channel = 0; channel < layout.channels(); ++channel) {
    size_t at = static_cast<size_t>(channel) * quantized.rows().longest + 1;
    for (int i = layout.FirstOf(channel); i < layout.FirstOf(channel + 1); ++i, at += width) {
      lower[i] = lowered(lower[i]);
      upper[i] = raised(upper[i]);
      // The candidate's points are whole codes, so rounding its envelope's means down loses none.
      highest_lower_[i] = lowered(std::ranges::max(std::span(envelope.low + at, width)));
      lowest_upper_[i] = raised(std::ranges::min(std::span(envelope.high + at, width)));
    }
  }
  view_.weight *= static_cast<float>(terms.shares());
  if (counts) view_.weight /= static_cast<float>(layout.channels());
  view_.capped = {.cap = terms.cap(),
                  .narrowest = {.low = highest_lower_.data(), .high = lowest_upper_.data()}};
}

// The step over `width` points of a candidate, up to and including its `row`-th.
//
// A mean is taken to be up to 2 codes more, and 1 less. One is for its rounding down. The others
// cover float32, whose error in a sum of n codes, n / 512, is far below a PAA segment's width.
SumStep PaaQuery::StepTo(int row, double width, double gap, Band band) const {
  const int length = static_cast<int>(sums_.size()) - 1;
  const int first = std::max(row - band.before, 0);
  const int last = std::min(row + band.after, length);
  const auto [least, most] = std::minmax_element(sums_.begin() + first, sums_.begin() + last + 1);
  return {.weight = static_cast<float>(width),
          .low = static_cast<float>(-width * (gap + 1)),
          .high = static_cast<float>(-width * (gap - 2)),
          .least = static_cast<float>(*least),
          .most = static_cast<float>(*most)};
}

void PaaQuery::SetSteps(const QuantizedQuery& quantized, const PaaLayout& layout) {
  const int length = quantized.length();
  const Band band = quantized.band();
  steps_.fill({.least = -kInfinity, .most = kInfinity});
  sums_.resize(length + 1);
  const Code* points = quantized.points();
  for (int channel = 0; channel < layout.channels(); ++channel) {
    const double gap = quantized.gap(channel);
    for (int i = 0; i < length; ++i) sums_[i + 1] = sums_[i] + points[i] - gap;
    points += length;

    const int first = layout.FirstOf(channel);
    for (int i = 0; i < layout.per_channel(); ++i) {
      const int last_row = 1 + (i + 1) * layout.width();
      steps_[first + i] = StepTo(last_row, layout.width(), gap, band);
    }
    const SumStep start = StepTo(/*row=*/1, /*width=*/1, gap, band);
    if (channel == 0) {
      steps_[0] = start;
    } else if (layout.per_channel() > 0) {
      // The PAA lacks this channel's first point, so its sum may start anywhere in the range.
      steps_[first].carry = 0;
      steps_[first].low += start.least;
      steps_[first].high += start.most;
    }
  }
}

}  // namespace warpkin::core
