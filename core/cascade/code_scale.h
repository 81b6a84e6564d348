#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "core/index/quantized_rows.h"
#include "core/kernel/lanes.h"

namespace warpkin::core {

// Converts between distances and the costs that bounds and lanes compute on codes.
//
// A difference of two codes is off from the true one by at most `slack` steps: the rows' error,
// half a step for the query, and a thousandth for float64's rounding. Clamping the query to the
// range of codes only shrinks differences, and takes at least `excess` off every path's cost. A
// path adds up at most `terms` differences, so by the triangle inequality its cost is off by at
// most slack × terms if it sums absolute values, and its root by slack × √terms if it sums squares.
// Mismatches are counted with a tolerance wider by the slack.
//
// Skips that look back take differences within one series, so the slack is then twice the larger
// error. A point's distance from an interval is off by no more than those from its ends. A pair of
// lines has two differences and passes two points, so there is still one for each point. Penalties
// are rounded down; under a root they are one more coordinate of the triangle inequality.
//
// Bounds are summed in float32, with a relative error of 2⁻²⁴ in each of fewer than `terms`
// additions. Lanes round each gained code down, which puts a difference off by under one unit
// more.
class CodeScale {
 public:
  CodeScale() = default;
  CodeScale(const Comparison& comparison, const QuantizedRows& rows, int query_length,
            double excess)
      : traits_(&comparison.measure.traits()),
        step_(rows.quantizers.step),
        slack_(rows.error + (traits_->looks_back() ? std::max(rows.error, 0.5) : 0.5) + 0.001),
        excess_(excess),
        columns_(query_length) {
    const bool diagonal =
        BandFor(comparison, rows.longest, columns_) == Band{} && rows.shortest == rows.longest;
    const int longest_path = diagonal && !traits_->pairs_lines ? columns_ : columns_ + rows.longest;
    const double terms = static_cast<double>(longest_path) * rows.channels;
    spread_ = Root(terms);
    // A higher threshold loses less to rounding, and a lower one less to differences that wrap
    // around.
    const double units_per_term = squares() ? 16 : 128;
    lane_threshold_ = static_cast<Code>(std::clamp(units_per_term * terms, 12'000.0, 60'000.0));
    rounding_ = 1 + (terms + 16) * 0x1p-22;
  }

  // The greatest difference of codes that can stand for one within `tolerance`.
  double Tolerance(double tolerance) const { return std::floor(tolerance / step_ + slack_); }

  // A cost that does not depend on the values, in the units of bounds and of lanes.
  double InCodes(double cost) const { return Power(Root(cost) / step_); }
  double InLanes(double cost, uint32_t gain) const {
    return std::min(InCodes(cost) * Power(Factor(gain)) / LaneUnit(), 65535.0);
  }

  // No candidate of up to `rows` points within `distance` has a bound above this.
  float Threshold(double distance, int rows) const {
    const double cost = traits_->cost(distance, rows, columns_);
    if (counts()) return static_cast<float>(std::floor(cost));
    if (cost < excess_) return -1;
    const double steps = Root(cost - excess_) / step_ + slack_ * spread_;
    return static_cast<float>(Power(steps) * rounding_);
  }

  // The least distance of a candidate with this bound.
  double LowerBound(double bound, int rows) const {
    if (counts()) return traits_->distance(bound, rows, columns_);
    const double steps = std::max(Root(bound / rounding_) - slack_ * spread_, 0.0);
    return traits_->distance(Power(steps * step_) + excess_, rows, columns_);
  }

  // The greatest gain under which a bound of `threshold` stays below the lanes' threshold. 0 if
  // lanes could tell nothing apart.
  uint32_t Gain(float threshold) const {
    if (threshold < 0 || threshold == std::numeric_limits<float>::infinity()) return 0;
    if (Power(spread_) > kMostLaneTerms) return 0;
    if (counts()) return threshold < lane_threshold_ ? 1U << kGainBits : 0;
    const double gain = (Root((lane_threshold_ - 1) * LaneUnit()) - spread_) / Root(threshold);
    const double most = traits_->row_skip == SkipCost::kToInterval ? 1 : 65535;
    return static_cast<uint32_t>(std::min(gain, most) * (1U << kGainBits));
  }

  // The exclusive threshold of a lane whose bound may be up to `threshold`.
  Code LaneThreshold(float threshold, uint32_t gain) const {
    if (counts()) return static_cast<Code>(threshold + 1);
    const double root = Root(std::max(threshold, 0.0F)) * Factor(gain) + spread_;
    return static_cast<Code>(std::min<double>(Power(root) / LaneUnit() + 2, lane_threshold_));
  }

  // The bound that a lane's cost amounts to.
  double LaneBound(Code cost, uint32_t gain) const {
    if (counts()) return cost;
    const double gained_steps = std::max(Root(cost * LaneUnit()) - spread_, 0.0);
    return Power(gained_steps / Factor(gain));
  }

 private:
  // Each term loses up to a unit to rounding, so longer sums would be too loose.
  static constexpr double kMostLaneTerms = 32'768;

  static double Factor(uint32_t gain) { return static_cast<double>(gain) / (1U << kGainBits); }
  bool counts() const { return traits_->pair == PairCost::kMismatch; }
  bool squares() const { return traits_->pair == PairCost::kSquared; }
  double Root(double cost) const { return squares() ? std::sqrt(cost) : cost; }
  double Power(double root) const { return squares() ? root * root : root; }
  double LaneUnit() const { return squares() ? 0x1p16 : 1; }

  const MeasureTraits* traits_ = nullptr;
  double step_ = 0;
  double slack_ = 0;
  double excess_ = 0;
  int columns_ = 0;
  double spread_ = 0;  // What an error of one in each term adds to the root of a cost.
  double rounding_ = 0;
  Code lane_threshold_ = 0;
};

}  // namespace warpkin::core
