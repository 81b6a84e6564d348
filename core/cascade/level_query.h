#pragma once

#include <span>

#include "core/base/aligned_array.h"
#include "core/cascade/level_scale.h"
#include "core/index/level_rows.h"
#include "core/kernel/bounds.h"
#include "core/series/series.h"

namespace warpkin::core {

// A prepared query on the grid of some rows, and the stages that compare it with their levels.
// One object serves query after query without allocating.
class LevelQuery {
 public:
  // Borrows the rows' arrays. Unless `tight`, the forward bound is plain LB_Keogh.
  void Start(const Comparison& comparison, ValuesView query, const LevelRows& rows,
             bool tight = true);

  const MeasureTraits& traits() const { return comparison_.measure.traits(); }
  const LevelRows& rows() const { return rows_; }
  int length() const { return length_; }
  Band band() const { return band_; }  // Holds the band of every row.
  Level gap(int channel) const { return gaps_.data()[channel]; }
  const LevelScale& scale() const { return scale_; }
  // Whether the rows' stored envelopes can bound this query.
  bool envelopes_fit() const { return envelopes_fit_; }
  // Whether SiftReverse can add anything.
  bool reversible() const { return reversible_; }

  // As [channel][query length] and [channel][longest row].
  const Level* points() const { return points_.low; }
  Intervals envelope() const { return envelope_; }

  // See core/kernel/bounds.h.
  size_t SiftForward(std::span<Candidate> candidates, float limit) const;
  size_t SiftReverse(std::span<Candidate> candidates, float limit);

  // Whether lanes can tell more than the bounds did, under this limit on the distance.
  bool LanesHelp(double limit) const {
    return band_ != Band{} && scale_.Gain(scale_.Limit(limit, rows_.longest)) != 0;
  }

  // Runs a lane for each of up to LaneCount candidates. Raises their bounds, moves those that may
  // be within `limit` to the front, and returns how many. Needs LanesHelp.
  absl::StatusOr<size_t> SiftLanes(std::span<Candidate> candidates, double limit, uint64_t& cells,
                                   Job& job);

 private:
  void SetLevels(ValuesView query, bool tight);
  void SetGaps();
  TermCost ForwardTerms() const;
  TermCost ReverseTerms() const;

  Comparison comparison_;
  LevelRows rows_;
  int length_ = 0;
  Band band_;
  LevelScale scale_;
  bool envelopes_fit_ = false;
  bool reversible_ = false;
  Level epsilon_ = 0;
  // The gap value's level for each channel, and then for each point of a row and of the query.
  AlignedArray<Level> gaps_;

  AlignedArray<Level> levels_;  // Holds the three below.
  Intervals points_;
  Intervals core_;
  Intervals envelope_;
  AlignedArray<Level> row_envelope_;
  AlignedArray<Level> scratch_;
};

}  // namespace warpkin::core
