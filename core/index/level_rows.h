#pragma once

#include "core/kernel/levels.h"

namespace warpkin::core {

// Prepared series rounded to levels, as the cascade reads them. Borrows its arrays.
struct LevelRows {
  Grids grids;
  double error = 0.5;  // The most that a level is off from its value, in steps.
  int channels = 1;
  int shortest = 0;
  int longest = 0;
  const int* lengths = nullptr;   // For each row; null if all are equal.
  const Level* values = nullptr;  // [row][channel][longest]
  // [row][lower, upper][channel][longest], for `envelope_radius`. May be null.
  const Level* envelopes = nullptr;
  int envelope_radius = 0;

  int Length(int row) const { return lengths != nullptr ? lengths[row] : longest; }
  size_t row_size() const { return static_cast<size_t>(channels) * longest; }
};

}  // namespace warpkin::core
