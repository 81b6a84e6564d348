#pragma once

#include <cstddef>
#include <span>

#include "core/kernel/quantizer.h"
#include "core/measure/traits.h"

// Lower bounds on a matrix's cost, in codes. Every array needs a vector of readable padding.
namespace warpkin::core {

// A row or a block of rows that may still hold an answer.
struct Candidate {
  float bound;  // A lower bound on its cost, in codes.
  int index;
};

// A run of closed intervals. For points, both ends are the same array. An interval from 0 to
// kMaxCode is at no distance from anything, so the query's arrays are padded with those.
struct Intervals {
  static Intervals Points(const Code* codes) { return {.low = codes, .high = codes}; }

  const Code* low = nullptr;
  const Code* high = nullptr;
};

// What LB_Keogh's terms cost: how far points lie outside an envelope, or their skip if that is
// less.
struct TermCost {
  // A pair of lines pays for its point and the one before, so all terms but the last count twice.
  int shares() const { return skip == SkipCost::kToPrevious ? 2 : 1; }
  // The most that one share costs, under a count or a skip that looks back.
  Code cap() const { return pair == PairCost::kMismatch ? 1 : penalty / shares(); }

  PairCost pair;
  SkipCost skip;
  Code tolerance;
  const Code* gaps;  // For kToGap: the code of the gap value, at each point.
  Code penalty;      // For skips that look back: each channel's share of the step penalty.
  int channels;
  int length;  // Every array is [channel][length].
};

// Sets each candidate's bound to the cost of its points against the query's envelope, unless it has
// a higher one from SumStep. Moves those within `threshold` to the front and returns how many.
// `rows` is [row][channel][length].
size_t PruneByKeogh(const TermCost& cost, Intervals envelope, const Code* rows,
                    std::span<Candidate> candidates, float threshold);

// The same for the query's points against the candidates' envelopes, which are
// [row][lower, upper][channel][length]. Bounds come in as PruneByKeogh left them, and only rise.
//
// Without skips the two directions add up, as in Webb and Petitjean's LB_Webb. `inner_envelope`
// holds, for each query point, the highest lower end and the lowest upper end of the query's
// envelope over the rows that can reach it. The forward term of such a row covers at most the
// distance from the candidate to the inner envelope, so the rest of the reverse term can be added
// to it.
size_t PruneByReverseKeogh(const TermCost& cost, Intervals points, Intervals inner_envelope,
                           const Code* envelopes, std::span<Candidate> candidates, float threshold);

}  // namespace warpkin::core
