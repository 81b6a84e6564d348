#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/kernel/keogh_bounds.h"
#include "core/series/prepare.h"

namespace warpkin::core {

// Numbers the shapes of subsequences. Two of one shape have the same prepared values, and so the
// same distance from any pattern. Flat, linear and exactly periodic data have few shapes.
//
// A shape is a sequence of steps: the exact differences between neighbouring points, or without
// normalisation the points themselves. A rolling hash proposes an earlier subsequence, and their
// steps are then compared. That takes constant time while the two move along together.
//
// A `run` is gap-free points from the position `first` of `values` on. Candidates are indexed by
// their position in the run, and ascend. One thread uses it.
class ShapeTable {
 public:
  ShapeTable(int width, int channels, Normalize normalize);

  // Guesses from a few points of a few candidates whether Identify would meet a shape twice.
  bool SeemsToRepeat(ValuesView values, int first, std::span<const Candidate> candidates);

  // Sets `shapes` to the shape of each candidate, of which there must be some.
  void Identify(ValuesView values, int first, std::span<const Candidate> candidates,
                std::vector<uint32_t>& shapes);

  // Shapes are numbered from 0 up to this.
  size_t size() const { return shapes_.size(); }

  // A full table should be cleared, which bounds its memory.
  bool full() const;
  void Clear();

 private:
  // The real number `rounded` + `error`.
  struct Step {
    double rounded;
    double error;

    bool operator==(const Step&) const = default;
  };

  // Where subsequences of the shape begin in `steps_`.
  struct Shape {
    size_t first_met;
    size_t last_met;
    uint64_t last_run;  // `last_met` holds only during this run.
  };

  uint32_t Fingerprint(ValuesView values, int position) const;
  void AppendSteps(ValuesView values, int first, int count);
  uint32_t ShapeAt(size_t at, uint64_t hash);
  bool SameSteps(size_t at, size_t earlier);

  const int width_;
  const bool differences_;
  const int steps_in_channel_;  // Of one subsequence.
  const size_t steps_in_shape_;
  uint64_t hash_shift_ = 1;  // The hash's base to the power of `steps_in_shape_`.

  std::array<uint32_t, 256> fingerprints_ = {};
  std::vector<Step> steps_;       // [step][channel], of each run that brought a new shape.
  std::vector<uint64_t> hashes_;  // [i]: of the present run's first i steps.
  std::vector<Shape> shapes_;
  absl::flat_hash_map<uint64_t, uint32_t> by_hash_;
  uint64_t run_ = 0;

  // The steps from the last one compared up to `same_until_` equal those `lag_` before them.
  size_t lag_ = 0;
  size_t same_until_ = 0;
};

}  // namespace warpkin::core
