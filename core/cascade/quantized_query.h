#pragma once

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
  // Borrows the rows' arrays. Unless `tight`, the forward bound is plain LB_Keogh.
  void Start(const Comparison& comparison, ValuesView query, const QuantizedRows& rows,
             bool tight = true);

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

  // See core/kernel/keogh_bounds.h.
  size_t PruneByKeogh(std::span<Candidate> candidates, float threshold) const;
  size_t PruneByReverseKeogh(std::span<Candidate> candidates, float threshold);

  // Whether lanes can tell more than the bounds did, under this threshold on the distance.
  bool LanesHelp(double threshold) const {
    return band_ != Band{} && scale_.Gain(scale_.Threshold(threshold, rows_.longest)) != 0;
  }

  // Runs a lane for each of up to LaneCount candidates. Raises their bounds, moves those that may
  // be within `threshold` to the front, and returns how many. Needs LanesHelp.
  absl::StatusOr<size_t> PruneByLanes(std::span<Candidate> candidates, double threshold,
                                      uint64_t& cells, Job& job);

 private:
  void SetCodes(ValuesView query, bool tight);
  void SetGaps();
  TermCost Terms(SkipCost skip, const Code* gaps, int length) const;

  Comparison comparison_;
  QuantizedRows rows_;
  int length_ = 0;
  Band band_;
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
  AlignedArray<Code> row_envelope_;
  AlignedArray<Code> scratch_;
};

}  // namespace warpkin::core
