#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <span>

namespace warpkin::core {

// The least and the greatest of some points that are not gaps, and whether any is one.
struct Extremes {
  bool has_value() const { return least <= greatest; }

  void Add(const Extremes& other) {
    least = std::min(least, other.least);
    greatest = std::max(greatest, other.greatest);
    has_gap |= other.has_gap;
  }

  // Every append pays for this, so it works on pairs, and on two of those side by side.
  void Add(std::span<const double> values) {
    using Pair = double __attribute__((vector_size(2 * sizeof(double))));
    struct Lanes {
      void Take(const double* two) {
        const Pair pair = {two[0], two[1]};
        low = pair < low ? pair : low;
        high = pair > high ? pair : high;
        sum += pair;
      }
      Pair low;
      Pair high;
      Pair sum;  // Valid values cannot overflow it, so only a gap makes it NaN.
    };
    Lanes even{{least, least}, {greatest, greatest}, {0, 0}};
    Lanes odd = even;
    for (; values.size() >= 4; values = values.subspan(4)) {
      even.Take(&values[0]);
      odd.Take(&values[2]);
    }
    for (const double value : values) even.Take(std::array{value, value}.data());
    for (const Lanes& lanes : {even, odd}) {
      for (const int i : {0, 1}) Add({lanes.low[i], lanes.high[i], std::isnan(lanes.sum[i])});
    }
  }

  double least = std::numeric_limits<double>::infinity();
  double greatest = -std::numeric_limits<double>::infinity();
  bool has_gap = false;
};

}  // namespace warpkin::core
