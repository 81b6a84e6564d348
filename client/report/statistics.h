#pragma once

#include <span>

namespace warpkin::report {

struct Moments {
  explicit Moments(std::span<const double> values);

  double mean = 0;
  double deviation = 0;  // Of the population.
};

struct TTest {
  double mean = 0;
  double t = 0;  // 0 if every difference is 0, and infinite if they all are another same number.
  double p = 1;  // Two-sided.
};

// Student's test of whether the differences of at least two pairs have a mean of 0.
TTest PairedTTest(std::span<const double> differences);

}  // namespace warpkin::report
