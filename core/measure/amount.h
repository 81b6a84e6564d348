#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace warpkin::core {

// A number of points or a percentage of a length, as windows and spacings are written. It is held
// in whole millionths, so that no binary rounding decides a number of points.
struct Amount {
  static constexpr int64_t kOne = 1'000'000;
  static constexpr int64_t kMaxPoints = 900'000'000'000;  // Larger amounts count as this.

  static Amount Points(int64_t points) { return {.relative = false, .millionths = points * kOne}; }
  static Amount Percent(int64_t whole) { return {.relative = true, .millionths = whole * kOne}; }

  // Reads "12" or "2.5%": a plain decimal number of at most six decimals.
  static std::optional<Amount> Parse(std::string_view text);

  // If `text` is a number with a decimal point and no percent sign, the percentage that it probably
  // stands for: "10%" for "0.1".
  static std::optional<Amount> PercentageMeantBy(std::string_view text);

  std::string ToString() const;

  // Rounded up.
  int64_t PointsOf(int length) const;

  bool operator==(const Amount&) const = default;

  bool relative = false;
  int64_t millionths = 0;
};

}  // namespace warpkin::core
