#pragma once

#include "core/kernel/quantizer.h"

namespace warpkin::core {

// Prepared series as quantised codes, as the cascade reads them. Borrows its arrays.
struct QuantizedRows {
  ChannelQuantizers quantizers;
  double error = 0.5;  // The most that a code is off from its value, in steps.
  int channels = 1;
  int shortest = 0;
  int longest = 0;
  const int* lengths = nullptr;  // For each row; null if all are equal.
  const Code* values = nullptr;  // [row][channel][longest]
  // [row][lower, upper][channel][longest], for `envelope_radius`. May be null.
  const Code* envelopes = nullptr;
  int envelope_radius = 0;

  int Length(int row) const { return lengths != nullptr ? lengths[row] : longest; }
  size_t row_size() const { return static_cast<size_t>(channels) * longest; }
};

}  // namespace warpkin::core
