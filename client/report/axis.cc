#include "client/report/axis.h"

#include <algorithm>
#include <cmath>

#include "client/report/date_ticks.h"
#include "fmt/core.h"

namespace warpkin::report {
namespace {

constexpr double kMargin = 0.04;
// A range narrower than this share of its values is rounding, and is drawn as flat.
constexpr double kLeastRelativeRange = 1e-13;
constexpr double kLeastRange = 1e-300;

std::string Spell(double value, double step) {
  if (value == 0) return "0";
  if (step >= 1 && std::abs(value) < 1e12) return fmt::format("{:.0f}", value);
  const double digits = std::floor(std::log10(std::abs(value))) - std::floor(std::log10(step)) + 2;
  return fmt::format("{:.{}g}", value, std::clamp(static_cast<int>(digits), 1, 16));
}

}  // namespace

double RoundStep(double rough) {
  const double power = std::pow(10, std::floor(std::log10(rough)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= rough) return factor * power;
  }
  return 10 * power;
}

Scale::Scale(const Axis& axis, double low, double high, int most_ticks) : log_(axis.log) {
  if (low > high) {
    low = 1;
    high = 1;
  }
  low = Transformed(axis.min.value_or(low));
  high = Transformed(axis.max.value_or(high));
  double margin = kMargin * (high - low);
  const bool flat = high - low <= std::max(kLeastRelativeRange * std::abs(high), kLeastRange);
  if (flat) margin = std::max(1.0, kMargin * std::abs(high));
  start_ = axis.min.has_value() ? low : low - margin;
  end_ = axis.max.has_value() && !flat ? high : high + margin;
  if (!axis.ticks) return;
  // A date is about twice as wide as a number.
  if (axis.dates) ticks_ = DateTicks(start_, end_, most_ticks * 2 / 3);
  if (!ticks_.empty()) return;

  double step = RoundStep((end_ - start_) / most_ticks);
  if (log_ || axis.whole) step = std::max(step, 1.0);
  const double first = std::ceil(start_ / step - 1e-9);
  for (int i = 0; i <= most_ticks && first + i <= end_ / step + 1e-9; ++i) {
    const double value = log_ ? std::pow(10, (first + i) * step) : (first + i) * step;
    ticks_.push_back({value, Spell(value, log_ ? value : step) + axis.unit});
  }
}

double Scale::Transformed(double value) const { return log_ ? std::log10(value) : value; }

double Scale::Fraction(double value) const {
  return (Transformed(value) - start_) / (end_ - start_);
}

}  // namespace warpkin::report
