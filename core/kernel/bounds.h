#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/kernel/levels.h"
#include "core/measure/traits.h"

// Lower bounds on a matrix's cost, in levels. Every array needs a vector of readable padding.
namespace warpkin::core {

// A row or a block of rows that may still hold an answer.
struct Candidate {
  float bound;
  int index;
};

// A run of closed intervals. For points, both ends are the same array. An interval from 0 to
// kTopLevel is at no distance from anything, so the query's arrays are padded with those.
struct Intervals {
  const Level* low = nullptr;
  const Level* high = nullptr;
};

// Means of a series' points, and of its envelope, over each of a few pieces.
struct Summary {
  Intervals points;
  Intervals envelope;
};

inline constexpr int kEndPieces = 2;  // The first pieces are single points.
inline constexpr int kMostPieces = 64;
inline constexpr int kSummaryBlock = 32;

// The entries of one block of a summary table that are to be looked at.
struct BlockMask {
  int block;
  uint32_t entries;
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

struct SummaryQuery {
  PairCost pair;   // kSquared or kAbsolute.
  int pieces;      // Even.
  float weight;    // Points in a piece that is no end.
  bool both_ways;  // Whether the table's envelopes cover the band.
  Summary summary;
  const SumStep* steps;  // One for each piece, to use in place of the means. May be null.
};

// Appends to `out` the entries whose bound is within `limit`, and returns how many. The table's
// arrays are [block][piece / 2][entry][piece % 2].
size_t SiftSummaries(const SummaryQuery& query, const Summary& table,
                     std::span<const BlockMask> blocks, float limit, Candidate* out);

// What LB_Keogh's terms cost: how far points lie outside an envelope, or their skip if that is
// less.
struct TermCost {
  PairCost pair;
  SkipCost skip;
  Level epsilon;
  const Level* gaps;  // For kToGap: the level of the gap value, at each point.
  int channels;
  int length;  // Every array is [channel][length].
};

// Sets each candidate's bound to the cost of its points against the query's envelope, unless it has
// a higher one from SumStep. Moves those within `limit` to the front and returns how many. `rows`
// is [row][channel][length].
size_t SiftForward(const TermCost& cost, Intervals envelope, const Level* rows,
                   std::span<Candidate> candidates, float limit);

// The same for the query's points against the candidates' envelopes, which are
// [row][lower, upper][channel][length]. Bounds come in as SiftForward left them, and only rise.
//
// Without skips the two directions add up, as in Webb and Petitjean's LB_Webb. `core` holds, for
// each query point, the highest lower end and the lowest upper end of the query's envelope over
// the rows that can reach it. The forward term of such a row has paid for no more than the way
// from the candidate to the core, so the reverse term less that part is still owed.
size_t SiftReverse(const TermCost& cost, Intervals points, Intervals core, const Level* envelopes,
                   std::span<Candidate> candidates, float limit);

}  // namespace warpkin::core
