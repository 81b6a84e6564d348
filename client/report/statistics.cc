#include "client/report/statistics.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numbers>
#include <numeric>

namespace warpkin::report {
namespace {

// P(|T| < |t|), by the finite series that whole degrees of freedom allow.
double CentralProbability(double t, size_t freedom) {
  const double angle = std::atan(std::abs(t) / std::sqrt(static_cast<double>(freedom)));
  const double cosine = std::cos(angle);
  const bool odd = freedom % 2 == 1;
  double sum = 0;
  double term = odd ? cosine : 1;
  for (size_t power = freedom % 2; power + 2 <= freedom; power += 2) {
    sum += term;
    term *= cosine * cosine * static_cast<double>(power + 1) / static_cast<double>(power + 2);
  }
  sum *= std::sin(angle);
  return odd ? 2 * (angle + sum) / std::numbers::pi : sum;
}

}  // namespace

Moments::Moments(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  deviation = std::sqrt(squares / count);
}

TTest PairedTTest(std::span<const double> differences) {
  const Moments moments(differences);
  if (moments.mean == 0) return {};
  const size_t freedom = differences.size() - 1;
  const double t = moments.mean * std::sqrt(static_cast<double>(freedom)) / moments.deviation;
  return {moments.mean, t, std::max(1 - CentralProbability(t, freedom), 0.0)};
}

}  // namespace warpkin::report
