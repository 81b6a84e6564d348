#pragma once

#include <cstdint>
#include <span>

#include "absl/status/status.h"
#include "core/base/aligned_array.h"
#include "core/base/scheduler.h"
#include "core/kernel/quantizer.h"
#include "core/measure/band.h"

// The one banded kernel. It runs a measure's plain recurrence for several candidates at once, one
// in each vector lane.
//
// On doubles it gives exact costs. On codes it has four times the lanes and gives lower bounds:
// codes are multiplied by a gain, a squared difference is divided by 2¹⁶, everything is rounded
// down, and sums saturate. Products wrap around at 16 bits, which can only shrink a difference.
// That may change its sign, so SkipCost::kToInterval takes no gain above 1.
namespace warpkin::core {

inline constexpr int kMaxLanes = 32;
inline constexpr int kGainBits =
    16;  // A gain is a fixed-point number with so many bits of fraction.

// The lanes of this CPU's vectors.
template <class T>
int LaneCount();

// One candidate, whose points are the rows of a matrix. Borrows its values.
template <class T>
struct Lane {
  const T* values;  // [channel][stride], followed by a vector of finite padding.
  int stride;       // For codes, no less than the length of any lane.
  int length;
  Band band;
  T threshold;  // Exclusive.
  // The result. It is the matrix's least cost if that is below the threshold. Otherwise it is some
  // value that is not below the threshold.
  T cost;
};

// The query, whose points are the columns of every lane's matrix. Borrows its arrays.
template <class T>
struct LaneQuery {
  Measure measure;
  const T* values;  // [channel][length]; for codes, followed by a vector of padding.
  int length;
  int channels;
  T tolerance;
  const T* gaps;  // The gap value for each channel, padded as `values` is.
  // Comparison::StepPenalty and the stiffness, in the units of the lanes' costs.
  T penalty;
  double stiffness;
  // The envelope for a band that covers every lane's, as [channel][envelope_length], with a point
  // for each row. Without one, lanes are abandoned later.
  const T* lower;
  const T* upper;
  int envelope_length;
  uint32_t gain;  // For codes.
};

// Takes from 1 to LaneCount lanes. Sets their costs, and adds the cells computed for them to
// `cells`.
template <class T>
absl::Status RunLanes(const LaneQuery<T>& query, std::span<Lane<T>> lanes, AlignedArray<T>& scratch,
                      uint64_t& cells, Job& job);

// The same for one lane, which is never abandoned. Its vectors run along the anti-diagonals, so it
// is the quicker way for a lone pair with a wide band.
absl::Status RunPair(const LaneQuery<double>& query, Lane<double>& lane,
                     AlignedArray<double>& scratch, uint64_t& cells, Job& job);

// The name of the instruction set that the kernels use on this CPU.
const char* VectorTarget();

}  // namespace warpkin::core
