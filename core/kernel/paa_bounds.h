#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/kernel/keogh_bounds.h"

// Lower bounds from a few means of each series, or from boxes around those of many.
namespace warpkin::core {

// Means of a series' points, and of its envelope, over each of a few pieces.
struct Paa {
  Intervals points;
  Intervals envelope;
};

inline constexpr int kEndPoints = 2;  // The first pieces are single points.
inline constexpr int kMaxPaaSegments = 64;
inline constexpr int kBlockSize = 32;

// The entries of one block of a summary table that are to be looked at.
struct BlockMask {
  int block;
  uint32_t entries;
  float bound = 0;  // Known to hold for all of them.
};

// Where a pair costs its absolute difference and a skip its distance from the gap value, a part of
// a path costs at least the difference between the sums, less the gap value, of the two series'
// points in it. So a candidate's running sum must follow that of the query, which the band holds
// within a range at the end of each piece, and pays for every move back into the range. That is
// several times as tight as LB_Keogh for such a measure.
struct SumStep {
  float carry = 1;   // 0 to start a sum afresh.
  float weight = 0;  // A piece adds from weight × mean + low to weight × mean + high.
  float low = 0;
  float high = 0;
  float least = 0;  // The query's range.
  float most = 0;
};

struct PaaQueryView {
  PairCost pair;     // kSquared or kAbsolute.
  int paa_segments;  // Even.
  float weight;      // Points in a piece that is no end.
  bool both_ways;    // Whether the table's envelopes cover the band.
  Paa paa;
  const SumStep* steps;  // One for each piece, to use in place of the means. May be null.
};

// Appends to `out` the entries whose bound is within `threshold`, and returns how many. The table's
// arrays are [block][piece / 2][entry][piece % 2].
size_t PruneByPaa(const PaaQueryView& query, const Paa& table, std::span<const BlockMask> blocks,
                  float threshold, Candidate* out);

}  // namespace warpkin::core
