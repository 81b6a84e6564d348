#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/status/status.h"
#include "core/base/aligned_array.h"
#include "core/base/scheduler.h"
#include "core/kernel/quantizer.h"
#include "core/measure/comparison.h"

// Lower bounds that hold for every pair from two blocks of subsequences at once.
//
// The subsequences at consecutive starts, a block's *members*, share most points and differ in how
// they are normalised. The block's *tube* has an interval of codes for each point, which holds that
// point's prepared value in every member. Its *core* is the points that every member has between
// its two ends. A path between two members crosses the core rows of one tube, within a band that is
// wider by the block's size. So it costs at least the cheapest such crossing, from any column to
// any other, plus its first and its last step.
namespace warpkin::core {

// The cost of a bound that has saturated. As a limit, it lets everything pass.
inline constexpr Code kSaturated = 65'535;
inline constexpr int kTubeGroupSize = 32;

// A tube is [low, high, envelope's low, envelope's high][channel][stride]. Its ends are exact:
// [first, last][each channel's value, then the cost of skipping it][member].
struct TubeLayout {
  TubeLayout() = default;
  TubeLayout(int length, int channel_count, int block_size, int member_radius)
      : channels(channel_count),
        members(block_size),
        points(length + block_size - 1),
        radius(member_radius + block_size - 1),
        core((block_size / kTubeGroupSize + 1) * kTubeGroupSize),
        core_rows((length - 1 - block_size) / 4 * 4),
        stride(core + (length / kTubeGroupSize + (length % kTubeGroupSize > 1 ? 1 : 0)) *
                          kTubeGroupSize) {}

  int first() const { return core - members; }  // Where the first point lies in an array.
  size_t part_size() const { return static_cast<size_t>(channels) * stride; }
  size_t size() const { return 4 * part_size(); }
  size_t ends_size() const { return 2 * static_cast<size_t>(channels + 1) * members; }

  int channels = 0;
  int members = 0;  // Below the length.
  int points = 0;
  int radius = 0;
  int core = 0;  // Where the core begins in an array, on a vector's boundary.
  int core_rows = 0;
  int stride = 0;
};

// Tubes, and how to compare them under some threshold. Borrows its arrays.
//
// A gap of g codes between two intervals costs (g × gain)² / 2¹⁶ or g × gain / 2¹⁶. Everything is
// rounded down, sums saturate, and a product that wraps around only shrinks.
struct TubeTable {
  Measure measure;
  TubeLayout layout;
  const Code* tubes = nullptr;
  const double* ends = nullptr;
  const Code* gaps = nullptr;  // The gap value's interval, as [low, high][channel].
  Code gain = 1;
  Code tolerance = 0;
  Code penalty = 0;
  double unit = 1;          // The measure's cost for each of the bounds'.
  double most_cost = 0;     // The threshold as the measure's cost.
  Code limit = kSaturated;  // The same as a bound. Inclusive.
};

struct TubeCandidate {
  int tube = 0;
  Code limit = 0;  // What the ends leave for the core.
  Code bound = 0;  // Of the core.
};

// LB_PAA in both directions. `group` is [PAA segment][the four parts of a tube][kTubeGroupSize],
// and `query` points to an entry of such a group. Returns a bit for each entry whose segments cost
// at most `limit`. For measures without skips.
uint32_t TubesWithin(const TubeTable& table, const Code* query, const Code* group, int paa_segments,
                     Code limit);

// Sets costs[i × members + j] to the least that the first and the last step cost between the i-th
// member of one block and the j-th of another. `costs` needs a vector of padding.
void EndCosts(const TubeTable& table, int query, int other, double* costs);

// The ends, and LB_Keogh in both directions. Sets the candidates' limits and bounds, moves those
// that pass to the front, in their order, and returns how many.
size_t PruneTubesByKeogh(const TubeTable& table, int query, std::span<TubeCandidate> candidates);

// The cheapest crossing, for up to LaneCount candidates as PruneTubesByKeogh left them under the
// same table. Sets their bounds, which may stop short once they are over their limits.
absl::Status CrossTubes(const TubeTable& table, int query, std::span<TubeCandidate> candidates,
                        AlignedArray<Code>& scratch, uint64_t& cells, Job& job);

}  // namespace warpkin::core
