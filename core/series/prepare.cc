#include "core/series/prepare.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>

namespace warpkin::core {
namespace {

// Sums term(value) in an order that is fixed, yet lets the compiler use vectors.
template <class Term>
double Sum(std::span<const double> values, Term term) {
  std::array<double, 8> sums = {};
  size_t i = 0;
  for (; i + sums.size() <= values.size(); i += sums.size()) {
    for (size_t lane = 0; lane < sums.size(); ++lane) sums[lane] += term(values[i + lane]);
  }
  double total = 0;
  for (; i < values.size(); ++i) total += term(values[i]);
  for (const double sum : sums) total += sum;
  return total;
}

// Writes `values` less `origin`, linearly interpolated to the size of `out`.
void Resample(std::span<const double> values, double origin, std::span<double> out) {
  if (values.size() == out.size()) {
    for (size_t i = 0; i < out.size(); ++i) out[i] = values[i] - origin;
    return;
  }
  const size_t steps = std::max<size_t>(out.size() - 1, 1);
  for (size_t i = 0; i < out.size(); ++i) {
    const size_t scaled = i * (values.size() - 1);
    const size_t left = scaled / steps;
    const size_t rest = scaled % steps;
    out[i] = values[left] - origin;
    if (rest != 0) {
      const double fraction = static_cast<double>(rest) / static_cast<double>(steps);
      out[i] += (values[left + 1] - values[left]) * fraction;
    }
  }
}

double Deviation(std::span<const double> centred) {
  return std::sqrt(Sum(centred, [](double v) { return v * v; }) /
                   static_cast<double>(centred.size()));
}

void Center(std::span<double> values) {
  const double mean = Sum(values, [](double v) { return v; }) / static_cast<double>(values.size());
  for (double& value : values) value -= mean;
}

void Standardize(std::span<double> centred) {
  double deviation = Deviation(centred);
  if (deviation < 0x1p-400) {
    // The squares may have underflowed. Scaling by a power of two loses nothing.
    for (double& value : centred) value *= 0x1p600;
    Center(centred);
    deviation = Deviation(centred);
  }
  if (deviation == 0) return;
  for (double& value : centred) value /= deviation;
}

}  // namespace

void Prepare(ValuesView values, int length, Normalize normalize, std::span<double> out) {
  for (int channel = 0; channel < values.channels; ++channel) {
    const std::span<const double> given = values.channel(channel);
    const std::span<double> prepared = out.subspan(static_cast<size_t>(channel) * length, length);
    // Taking off the first value keeps a large offset out of the sums, and makes a flat series
    // zero.
    const double origin = normalize == Normalize::kNone ? 0 : given[0];
    Resample(given, origin, prepared);
    if (normalize != Normalize::kNone) Center(prepared);
    if (normalize == Normalize::kZ) Standardize(prepared);
  }
}

Values Prepare(ValuesView values, int length, Normalize normalize) {
  Values prepared{.data = std::vector<double>(static_cast<size_t>(length) * values.channels),
                  .channels = values.channels};
  Prepare(values, length, normalize, prepared.data);
  return prepared;
}

}  // namespace warpkin::core
