#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/cascade/cascade.h"
#include "core/cascade/paa_query.h"
#include "core/index/paa.h"
#include "core/kernel/sliding.h"
#include "core/series/recording.h"
#include "core/subsequence/distance_memo.h"

namespace warpkin::core {

// The most subsequences to scan at once. The running sums start afresh each time.
inline Key ShortRangeSize(ValuesView pattern) { return std::max(2048, 2 * pattern.length()); }

// The cascade's first stage, for recordings: it bounds every subsequence by its PAA, quantises
// those that pass into rows, and feeds the rows to the cascade. Where subsequences repeat, only
// one of each shape goes that way. One thread uses it.
class SubsequenceScan {
 public:
  // Borrows everything. `pattern` is prepared. It takes over the memory of `spent`, a scan that is
  // not used again.
  SubsequenceScan(const SearchOptions& options, Normalize normalize, ValuesView pattern,
                  ResultCollector& collector, SearchStats& stats, SubsequenceScan* spent = nullptr);

  // Searches the gap-free subsequences that begin at the `count` positions from `start` on, and
  // counts them as candidates. Their keys ascend from `first_key`.
  absl::Status Scan(const Recording& recording, int64_t start, int count, Key first_key, Job& job);

  // Gives the collector every distance that is still waiting. Scan may be called again afterwards.
  absl::Status Finish(Job& job);

 private:
  struct Positions {
    int first;
    int end;
  };

  absl::Status ScanRun(ValuesView values, Positions run, Key first_key, int restarts, Job& job);
  void ScanRunForFlatPattern(ValuesView values, Positions run, Key first_key);
  absl::Status UseQuantizers(const ChannelQuantizers& quantizers, Job& job);
  std::vector<Positions> Untrusted(int positions) const;
  void Shortlist(int positions, std::span<const Positions> deferred);
  absl::Status SearchShortlist(ValuesView values, int first, Key first_key, Job& job);
  bool BoundsInPlace() const;
  void PruneShortlistByWebb();
  bool IsOverOwnThreshold(Candidate candidate, Key key) const;
  absl::Status FeedShortlist(Key first_key, Job& job);
  void AppendRow(Candidate candidate, Key key, bool with_envelope);
  absl::Status Feed(bool bounded, Job& job);

  Normalize normalize_;
  // For each channel. The quantisers hold them, so that a far subsequence gets a high bound.
  std::vector<Extent> pattern_extents_;
  SearchStats& stats_;
  // Only for a flat pattern whose distances need no recurrence: the distance to a subsequence, by
  // the number of its channels that are not flat.
  std::vector<double> flat_pattern_distances_;
  PaaLayout paa_layout_;
  DistanceMemo memo_;
  Cascade cascade_;
  PaaQuery paa_query_;

  std::vector<double> values_;  // [channel][point], of the range being scanned.
  std::vector<SlidingChannel> channels_;
  AlignedArray<float> bounds_;
  std::vector<Candidate> shortlist_;  // Indexed by position in the run.
  ApproximateSort sort_;

  // The rows that the cascade reads. They are reused once it has drained.
  bool entered_ = false;
  QuantizedRows rows_;
  AlignedArray<Code> codes_;
  std::vector<Key> keys_;
  int used_rows_ = 0;
  std::vector<Candidate> unfed_;  // The rows that have yet to be added to the cascade.
};

}  // namespace warpkin::core
