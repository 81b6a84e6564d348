#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace warpkin::core {

// A quantised value. Fifteen bits, so that two squared differences fit a 32-bit lane.
using Code = uint16_t;
inline constexpr Code kMaxCode = 32767;

// The lowest and highest of some values.
struct Extent {
  double low = 0;
  double high = 0;

  Extent Union(Extent other) const {
    return {.low = std::min(low, other.low), .high = std::max(high, other.high)};
  }
};

// A uniform scalar quantiser: the code c stands for the value origin + c × step.
struct Quantizer {
  double origin = 0;
  double step = 1;
};

// A quantiser for each channel. They share the step, so that the channels' costs add up.
struct ChannelQuantizers {
  // The finest quantisers over the channels' extents.
  static ChannelQuantizers Over(std::span<const Extent> extents);

  Quantizer operator[](size_t channel) const { return {.origin = origins[channel], .step = step}; }
  bool operator==(const ChannelQuantizers&) const = default;

  std::vector<double> origins;
  double step = 1;
};

// `values` must not be empty.
Extent ExtentOf(std::span<const double> values);

// Writes the nearest code of each value, clamped to the range from 0 to kMaxCode.
void Quantize(std::span<const double> values, Quantizer quantizer, Code* out);

// Writes the mean, rounded down, of each run of `width` codes, for `count` runs.
void MeanCodes(const Code* codes, int width, int count, Code* out);

}  // namespace warpkin::core
