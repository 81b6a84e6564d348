#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace warpkin::core {

// Counts of the distances from queries to other series of their own class and of other classes.
// Bin i covers [i, i + 1) x bin_width. Both lists are equally long.
struct Histogram {
  double bin_width = 0;
  std::vector<uint64_t> within;
  std::vector<uint64_t> between;
};

// The gap between the mean distances between and within classes, in pooled standard deviations.
// Absent if either side has no pair, or nothing varies.
std::optional<double> Contrast(const Histogram& histogram);

// Counts distances whose range is not known ahead. The bin width is the least power of two that
// fits them all, so the result does not depend on the order in which they come.
class HistogramBuilder {
 public:
  static constexpr size_t kMaxBins = 64;

  void Add(std::span<const double> within, std::span<const double> between);

  // Without the empty bins at the end.
  Histogram Finish() &&;

 private:
  void Widen(double distance);

  // The width stays 0 until a distance is above 0.
  Histogram counts_{.bin_width = 0,
                    .within = std::vector<uint64_t>(kMaxBins),
                    .between = std::vector<uint64_t>(kMaxBins)};
};

}  // namespace warpkin::core
