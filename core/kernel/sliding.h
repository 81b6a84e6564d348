#pragma once

#include <span>
#include <vector>

#include "core/base/aligned_array.h"
#include "core/kernel/paa_bounds.h"
#include "core/series/prepare.h"

namespace warpkin::core {

// The PAA segments that belong to one channel, from the index `first` on: its two end points if
// `ends`, and then `count` of equal width from its second point on.
struct ChannelPaaSegments {
  int first;
  bool ends;
  int count;
};

// One channel of a query, as PruneByReverseKeogh describes it. Each array needs a vector of
// padding.
struct WebbQuery {
  const Code* points;
  Intervals envelope;
  Intervals inner_envelope;
};

// One channel of a gap-free run of a recording, with what turns each subsequence of `width` points
// into codes: a scale and a shift for each position, from running sums.
//
// Sums start afresh in each run, from its first value, so nothing drifts. With n points, u = 2⁻⁵³
// and T the run's sum of squares, a subsequence's sum of squared deviations is off by under 4unT. A
// subsequence is trusted if that sum is 2²⁰ times as large, and if the run's range comes to under
// 2¹⁹ quantiser steps, so that float32 loses under a fifth of one. So is every subsequence of a
// flat run. The others, such as those beside a huge spike, get no bound and are normalised one by
// one, which is slow: a shorter run around them may trust them. One thread uses it.
class SlidingChannel {
 public:
  // The most that QuantizeAt is off by, in steps.
  static constexpr double kError = 0.75;

  // Borrows the values. `radius` is that of the envelopes.
  void Start(std::span<const double> values, int width, int radius, Normalize normalize);

  // Holds every value of every prepared subsequence.
  Extent PreparedExtent() const;

  // Must precede the calls below. The quantiser must cover PreparedExtent.
  void UseQuantizer(Quantizer quantizer);

  bool trusts_all() const { return trusts_all_; }
  bool Trusts(int position) const { return run_.scales[position] > 0; }

  // Adds to bounds[p] the PAA bound of the subsequence at p. A bound over `threshold` may stop
  // short. `bounds` needs a vector of padding.
  void AddBounds(const PaaQueryView& query, ChannelPaaSegments paa_segments, float threshold,
                 std::span<float> bounds);

  // Adds LB_Webb on squared differences to the bound of each candidate, whose index is a trusted
  // position. Moves those within `threshold` to the front and returns how many.
  size_t PruneByWebb(const WebbQuery& query, std::span<Candidate> candidates, float threshold);

  // Writes the codes of the prepared subsequence at `position`, and unless `lower` is null an
  // envelope around them.
  void QuantizeAt(int position, Code* codes, Code* lower, Code* upper);

  // For the kernel's use. A value v is held as y = (v - first value) × unit, which is within ±1.
  // Its code in the subsequence at p is y × scales[p] + shifts[p]; an untrusted subsequence has
  // scale 0.
  struct Run {
    int width;
    Normalize normalize;
    double first;
    double unit;
    double* sums;     // [i]: the sum of y over the points before i.
    double* squares;  // The same for y².
    float* points;    // y
    float* lower;     // The envelope of y.
    float* upper;
    float* scales;
    float* shifts;
    float* means;  // [i]: the mean of y over a PAA segment that starts at i.
  };

 private:
  void EnsureEnvelope();

  std::span<const double> values_;
  int radius_ = 0;
  Extent extent_;
  Quantizer quantizer_;
  Run run_ = {};
  bool trusts_all_ = false;
  bool enveloped_ = false;
  AlignedArray<double> doubles_;
  AlignedArray<float> floats_;
  AlignedArray<float> float_scratch_;
  AlignedArray<Code> code_scratch_;
  std::vector<double> prepared_;
};

// The index of the first NaN, or the size.
size_t FirstNaN(std::span<const double> values);

// Appends a candidate for each bound within the threshold. `bounds` needs a vector of padding.
void AppendWithin(std::span<const float> bounds, float threshold, std::vector<Candidate>& out);

}  // namespace warpkin::core
