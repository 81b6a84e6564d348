#pragma once

#include <span>
#include <vector>

#include "core/base/aligned_array.h"
#include "core/kernel/summary_bounds.h"
#include "core/series/prepare.h"

namespace warpkin::core {

// The pieces of a summary that belong to one channel: from `first` on, its two end points if
// `ends`, and then `count` pieces from its second point on.
struct ChannelPieces {
  int first;
  bool ends;
  int count;
};

// One channel of a gap-free run of a recording, with what turns each stretch of `width` points into
// levels: a scale and a shift for each position, from running sums.
//
// Sums start afresh in each run, from its first value, so nothing drifts. With n points, u = 2⁻⁵³
// and T the run's sum of squares, a stretch's sum of squared deviations is off by under 4unT. A
// stretch is trusted if that sum is 2²⁰ times as large, and if the run's range comes to under 2¹⁹
// of its levels, so that float32 loses under a fifth of one. So is every stretch of a flat
// run. The others, such as those beside a huge spike, get no bound and are normalised one by one,
// which is slow: a shorter run around them may trust them.
class SlidingChannel {
 public:
  // The most that Round is off by, in steps.
  static constexpr double kError = 0.75;

  // Borrows the values. `radius` is that of the envelopes.
  void Start(std::span<const double> values, int width, int radius, Normalize normalize);

  // Holds every value of every prepared stretch.
  Extent PreparedExtent() const;

  // Must precede the calls below. The grid must cover PreparedExtent.
  void UseGrid(Grid grid);

  bool trusts_all() const { return trusts_all_; }
  bool Trusts(int position) const { return run_.scales[position] > 0; }

  // Adds to bounds[p] the summary bound of the stretch at p. A bound over `limit` may stop short.
  // `bounds` needs a vector of padding.
  void AddBounds(const SummaryQuery& query, ChannelPieces pieces, float limit,
                 std::span<float> bounds);

  // Writes the levels of the prepared stretch at `position`, and unless `lower` is null an
  // envelope around them.
  void Round(int position, Level* levels, Level* lower, Level* upper);

  // For the kernel's use. A value v is held as y = (v - first value) × unit, which is within ±1.
  // Its level in the stretch at p is y × scales[p] + shifts[p]; an untrusted stretch has scale 0.
  struct Run {
    int width;
    Normalize normalize;
    double first;
    double unit;
    double* sums;
    double* squares;
    float* points;
    float* lower;
    float* upper;
    float* scales;
    float* shifts;
    float* means;
  };

 private:
  std::span<const double> values_;
  int radius_ = 0;
  Extent extent_;
  Grid grid_;
  Run run_ = {};
  bool trusts_all_ = false;
  bool enveloped_ = false;
  AlignedArray<double> doubles_;
  AlignedArray<float> floats_;
  AlignedArray<float> float_scratch_;
  AlignedArray<Level> level_scratch_;
  std::vector<double> prepared_;
};

// The index of the first NaN, or the size.
size_t FirstNaN(std::span<const double> values);

// Appends a candidate for each bound within the limit. `bounds` needs a vector of padding.
void AppendWithin(std::span<const float> bounds, float limit, std::vector<Candidate>& out);

}  // namespace warpkin::core
