#include "core/split/cadence.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

namespace warpkin::core {
namespace {

double MedianStep(std::span<const double> times) {
  std::vector<double> steps;
  for (size_t i = 1; i < times.size(); ++i) steps.push_back(times[i] - times[i - 1]);
  const auto median = steps.begin() + (std::ssize(steps) - 1) / 2;
  std::ranges::nth_element(steps, median);
  return *median;
}

// Whether the times scatter closely around the multiples of `step`, some early and some not.
bool Jitters(std::span<const double> times, double step, double reach) {
  size_t early = 0;
  size_t punctual = 0;
  for (const double time : times) {
    const double lateness = std::remainder(time, step);
    if (std::abs(lateness) < reach) ++(lateness < 0 ? early : punctual);
  }
  return early > 0 && punctual > 0 && 10 * (early + punctual) >= 9 * times.size();
}

}  // namespace

Cadence Cadence::Of(std::span<const double> times, const SplitRule& rule) {
  constexpr double kRounding = 1e-6;
  Cadence cadence;
  if (rule.step > 0) {
    cadence.step = rule.step;
  } else if (times.size() > 1) {
    cadence.step = MedianStep(times);
  } else if (rule.seconds > 0) {
    cadence.step = rule.seconds / 2;  // With any step, one point makes no whole window.
  }
  if (rule.seconds == 0) return cadence;
  // A median is as inexact as the times are, and a window mostly holds a whole number of steps.
  const double even_step = rule.seconds / std::max(1.0, std::round(rule.seconds / cadence.step));
  if (std::abs(even_step - cadence.step) < cadence.step / 100) cadence.step = even_step;
  const double reach = cadence.step / 4;
  cadence.slack = Jitters(times, cadence.step, reach) ? reach : kRounding * cadence.step;
  return cadence;
}

}  // namespace warpkin::core
