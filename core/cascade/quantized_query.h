#pragma once

#include <limits>
#include <span>

#include "core/base/aligned_array.h"
#include "core/cascade/code_scale.h"
#include "core/index/quantized_rows.h"
#include "core/kernel/keogh_bounds.h"
#include "core/series/series.h"

namespace warpkin::core {

// A prepared query, quantised as some rows are, and the stages that compare it with their codes.
// One thread uses it, query after query, without allocating.
class QuantizedQuery {
 public:
  // Borrows the rows' arrays. Unless `tight`, the forward bound is plain LB_Keogh. Bounds hold
  // for the candidates within `threshold`, which under a penalty narrows the band.
  void Start(const Comparison& comparison, ValuesView query, const QuantizedRows& rows,
             bool tight = true, double threshold = std::numeric_limits<double>::infinity());

  // Whether the bounds hold for the candidates within this threshold.
  bool Covers(double threshold) const { return penalty_ == 0 || threshold <= band_threshold_; }
  // Whether starting again under this threshold would narrow the band by much.
  bool WorthNarrowing(double threshold) const {
    return penalty_ > 0 && 4 * BandWithin(band_, threshold).width() < 3 * band_.width();
  }
  // Whether the best candidates stay much nearer to the diagonal than the band tells.
  bool favours_diagonal() const {
    return penalty_ > 0 && rows_.shortest == length_ && rows_.longest == length_ && band_ != Band{};
  }

  const MeasureTraits& traits() const { return comparison_.measure.traits(); }
  const QuantizedRows& rows() const { return rows_; }
  int length() const { return length_; }
  Band band() const { return band_; }  // Holds the band of every row.
  Code gap(int channel) const { return gaps_.data()[channel]; }
  const CodeScale& scale() const { return scale_; }
  // Whether the rows' stored envelopes can bound this query.
  bool envelopes_fit() const { return envelopes_fit_; }
  // Whether PruneByReverseKeogh can add anything.
  bool reversible() const { return reversible_; }

  // These are [channel][query length] and [channel][longest row].
  const Code* points() const { return points_.low; }
  Intervals envelope() const { return envelope_; }
  // For a reversible measure without skips. It is [channel][query length].
  Intervals inner_envelope() const { return inner_envelope_; }

  // See core/kernel/keogh_bounds.h.
  TermCost RowTerms() const;
  size_t PruneByKeogh(std::span<Candidate> candidates, float threshold) const;
  size_t PruneByReverseKeogh(std::span<Candidate> candidates, float threshold);

  // Sets each candidate's bound to its cost point by point, which is no lower bound. Needs
  // favours_diagonal.
  void MeasureDiagonals(std::span<Candidate> candidates) const;

  // Whether lanes can tell more than the bounds did, under this threshold on the distance.
  bool LanesHelp(double threshold);

  // Runs a lane for each of up to LaneCount candidates. Raises their bounds, moves those that may
  // be within `threshold` to the front, and returns how many.
  absl::StatusOr<size_t> PruneByLanes(std::span<Candidate> candidates, double threshold,
                                      uint64_t& cells, Job& job);

 private:
  void SetCodes(ValuesView query, bool tight);
  void SetGaps();
  Lane<Code> LaneFor(int length) const;
  Band BandWithin(Band band, double threshold) const;
  TermCost Terms(SkipCost skip, const Code* gaps, int length, double penalties = 1) const;

  Comparison comparison_;
  QuantizedRows rows_;
  int length_ = 0;
  Band band_;
  double band_threshold_ = 0;
  CodeScale scale_;
  bool envelopes_fit_ = false;
  bool reversible_ = false;
  Code tolerance_ = 0;
  double penalty_ = 0;  // Comparison::StepPenalty.
  double stiffness_ = 0;
  // The gap value's code for each channel, and then for each point of a row and of the query.
  AlignedArray<Code> gaps_;

  AlignedArray<Code> codes_;  // Holds the three below.
  Intervals points_;
  Intervals inner_envelope_;
  Intervals envelope_;

  // What the lanes take under the latest threshold, which seldom changes.
  double lanes_threshold_ = 0;
  LaneQuery<Code> lane_query_ = {};
  Lane<Code> lane_ = {};  // For the latest length.

  AlignedArray<Code> row_envelope_;
  AlignedArray<Code> scratch_;
};

}  // namespace warpkin::core
