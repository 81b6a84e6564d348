#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/kernel/keogh_bounds.h"

// Lower bounds from the piecewise aggregate approximation (PAA) of each series, as in Keogh's
// LB_PAA, or from bounding boxes around those of many.
namespace warpkin::core {

// The means of a series' points, and of its envelope, over each PAA segment.
struct Paa {
  Intervals points;
  Intervals envelope;
};

inline constexpr int kEndPoints = 2;  // The first two PAA segments are the series' end points.
inline constexpr int kMaxPaaSegments = 64;
inline constexpr int kBlockSize = 32;  // The entries of a PAA table that are bounded together.

// The entries of one block of a PAA table that are to be looked at.
struct BlockMask {
  int block;
  uint32_t entries;  // A bit for each.
  float bound = 0;   // Known to hold for all of them.
};

// One PAA segment of the running-sum bound, which is several times as tight as LB_Keogh for
// measures like ERP.
//
// There a pair costs its absolute difference, and a skip its distance from the gap value. Take the
// gap value off every point. Then any part of a path costs at least the difference between the two
// series' sums over it. So the candidate's running sum must follow the query's, which the band
// holds within a range at the end of each PAA segment. Every move back into that range adds to the
// cost.
struct SumStep {
  float carry = 1;  // 0 to start a sum afresh.
  float weight =
      0;  // The sum grows by at least weight × mean + low, and at most the same with high.
  float low = 0;
  float high = 0;
  float least = 0;  // The range of the query's running sum.
  float most = 0;
};

// The bound for measures that cap LB_Keogh's terms: a point that lies d outside the query's
// envelope costs min(d, cap). A count is the case of a cap of one code, beyond the tolerance.
//
// That is not convex, so means alone bound nothing: one spike could make up a whole mean. But if no
// point lies farther out than D, each costs at least d × cap / max(D, cap), which is linear. D
// comes from the candidate's envelope. If its radius spans a PAA segment, each of its intervals
// there holds all the points of the PAA segment, and so does their mean.
struct CappedTerms {
  Code cap = 0;
  // For each PAA segment, the highest lower end and the lowest upper end of the query's envelope.
  Intervals narrowest;
};

// A query as the PAA bounds read it. Borrows its arrays, which have `paa_segments` elements.
struct PaaQueryView {
  bool reads_envelopes() const { return both_ways || capped.cap > 0; }

  PairCost pair;     // kSquared or kAbsolute.
  int paa_segments;  // Even.
  float weight;      // How many terms each PAA segment after the end points stands for.
  bool both_ways;    // Whether the table's envelopes cover the band.
  Paa paa;
  const SumStep* steps;  // If not null, the running-sum bound is used in place of the means.
  CappedTerms capped;    // Likewise, if it has a cap.
};

// Appends to `out` the entries whose bound is within `threshold`, and returns how many. The table's
// arrays are [block][PAA segment / 2][entry][PAA segment % 2].
size_t PruneByPaa(const PaaQueryView& query, const Paa& table, std::span<const BlockMask> blocks,
                  float threshold, Candidate* out);

using CodeRun = std::span<const Code>;

// One query's part in PruneBlockByPaa.
struct BlockTest {
  const PaaQueryView* query;
  float* bounds;  // Receives one for each entry of the block. Aligned like a vector.
  float threshold;
  uint32_t entries;  // A bit for each that is to be looked at.
  int owner;         // For the caller's use.
};

// Bounds one block for many queries of one measure, so that it is read once. Narrows each test's
// entries to those within its threshold, moves the tests that have any to the front, and returns
// how many. Between the tests it fetches `wanted`, so that memory and arithmetic
// overlap.
size_t PruneBlockByPaa(const Paa& table, int block, std::span<BlockTest> tests,
                       std::span<const CodeRun> wanted);

}  // namespace warpkin::core
