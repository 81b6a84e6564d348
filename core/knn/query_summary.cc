#include "core/knn/query_summary.h"

#include <algorithm>
#include <limits>

namespace warpkin::core {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

}  // namespace

void QuerySummary::Start(const LevelQuery& levels, const Pieces& pieces, bool wanted) {
  const MeasureTraits& traits = levels.traits();
  const bool sums = traits.row_skip == SkipCost::kToGap;
  bounds_ = wanted && (sums || !traits.skips());
  auto& [low, high, lower, upper] = means_;
  query_ = {.pair = traits.pair == PairCost::kAbsolute ? PairCost::kAbsolute : PairCost::kSquared,
            .pieces = wanted ? pieces.count() : 0,
            .weight = static_cast<float>(pieces.width()),
            .both_ways = !sums && levels.envelopes_fit() && levels.reversible(),
            .summary = {{low.data(), high.data()}, {lower.data(), upper.data()}},
            .steps = sums ? steps_.data() : nullptr};
  sums ? SetSteps(levels, pieces) : SetMeans(levels, pieces);
}

float QuerySummary::Limit(float level_limit) const { return bounds_ ? level_limit : kInfinity; }

// The cost of a gap is convex, so the gap between two means bounds the mean of the gaps.
void QuerySummary::SetMeans(const LevelQuery& levels, const Pieces& pieces) {
  const int stride = levels.rows().longest;
  auto& [low, high, lower, upper] = means_;
  pieces.Summarize(levels.envelope().low, stride, lower.data());
  pieces.Summarize(levels.envelope().high, stride, upper.data());
  if (query_.both_ways) pieces.Summarize(levels.points(), stride, low.data());
  high = low;
  // Means are rounded down, so two of them may be a level farther apart than the true ones.
  for (size_t i = 0; i < low.size(); ++i) {
    for (Level* end : {&low[i], &lower[i]}) *end = std::max<Level>(*end, 1) - 1;
    for (Level* end : {&high[i], &upper[i]}) ++*end;
  }
}

// A mean is taken to be up to 2 levels more, and 1 less. One is for its rounding down. The others
// cover float32, whose error in a sum of n levels, n / 512, is far below a piece's width.
void QuerySummary::SetSteps(const LevelQuery& levels, const Pieces& pieces) {
  const int length = levels.length();
  double gap = 0;
  // The step over `width` points of a candidate, up to and including its `row`-th.
  const auto step_to = [&](int row, double width) {
    const auto [least, most] =
        std::minmax_element(sums_.begin() + std::max(row - levels.band().before, 0),
                            sums_.begin() + std::min(row + levels.band().after, length) + 1);
    return SumStep{.weight = static_cast<float>(width),
                   .low = static_cast<float>(-width * (gap + 1)),
                   .high = static_cast<float>(-width * (gap - 2)),
                   .least = static_cast<float>(*least),
                   .most = static_cast<float>(*most)};
  };
  steps_.fill({.least = -kInfinity, .most = kInfinity});
  sums_.resize(length + 1);
  const Level* point = levels.points();
  for (int channel = 0, index = kEndPieces; channel < pieces.channels(); ++channel) {
    gap = levels.gap(channel);
    for (int i = 0; i < length; ++i) sums_[i + 1] = sums_[i] + *point++ - gap;
    const SumStep start = step_to(1, 1);
    if (channel == 0) steps_[0] = start;
    for (int piece = 1; piece <= pieces.per_channel(); ++piece) {
      SumStep& step = steps_[index++] = step_to(1 + piece * pieces.width(), pieces.width());
      if (channel == 0 || piece > 1) continue;
      // Only the first channel's first point is known.
      step.carry = 0;
      step.low += start.least;
      step.high += start.most;
    }
  }
}

}  // namespace warpkin::core
