#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace warpkin::core {

// Rising times, bit for bit. Evenly spaced ones take up to about two bits each.
//
// Read as integers, the bits of evenly spaced times lie on a straight line, give or take rounding.
// So the times are cut into runs, and a run keeps its line and how far each time lies above it.
class PackedTimes {
 public:
  explicit PackedTimes(std::span<const double> times);

  double operator[](int index) const;
  size_t HeapBytes() const;

  // Starts to load what the first times are read from.
  void Prefetch() const {
    __builtin_prefetch(runs_.data());
    __builtin_prefetch(residuals_.data());
  }

 private:
  struct Run {
    // Modulo 2^64, like all sums of keys.
    uint64_t LineAt(uint64_t index) const {
      return base + step * index + ((step_fraction * index) >> 32U);
    }

    uint64_t base = 0;
    uint64_t step = 0;
    uint32_t step_fraction = 0;  // In units of 2^-32.
    int32_t first = 0;           // The index of its first time.
    uint32_t first_word = 0;     // Where its residuals start.
    uint32_t width = 0;          // The bits of each residual.
  };

  void AddRun(std::span<const double> times, size_t first);

  std::vector<Run> runs_;
  std::vector<uint64_t> residuals_;
};

}  // namespace warpkin::core
