#pragma once

#include <optional>
#include <string>
#include <vector>

namespace warpkin::report {

struct Axis {
  std::string label;
  std::optional<double> min;  // Default: as the data needs.
  std::optional<double> max;
  std::string unit;    // Follows each tick's number.
  bool log = false;    // Values that are not positive are left out.
  bool whole = false;  // Ticks only at whole numbers.
  bool ticks = true;
  bool dates = false;  // Values are seconds since 1970 in UTC.
};

// The least of 1, 2 or 5 times a power of ten that is at least `rough`.
double RoundStep(double rough);

struct Tick {
  double value = 0;
  std::string text;
};

// An axis fitted to data.
class Scale {
 public:
  // `low` above `high` means that there is no data.
  Scale(const Axis& axis, double low, double high, int most_ticks);

  // From 0 at the axis's start to 1 at its end. Not finite for a value that cannot be shown.
  double Fraction(double value) const;

  const std::vector<Tick>& ticks() const { return ticks_; }

 private:
  double Transformed(double value) const;

  bool log_;
  double start_;
  double end_;
  std::vector<Tick> ticks_;
};

}  // namespace warpkin::report
