#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/measure/amount.h"

namespace warpkin::core {

// Two subsequences of one recording clash if their starts differ by less than the spacing: a number
// of points, or a percentage of their length. The default is 100%, at which to clash is to overlap.
class Spacing {
 public:
  Spacing() = default;
  static Spacing Points(int64_t points) { return Spacing(Amount::Points(points)); }

  // Reads "12", "25%" or "300%", and "" as the default. The rest is INVALID_ARGUMENT with a hint.
  static absl::StatusOr<Spacing> Parse(std::string_view text);

  // The spelling that Parse reads back.
  std::string ToString() const { return amount_.ToString(); }

  // The spacing for subsequences of `length` points: rounded up, from 1 to Amount::kMaxPoints.
  int64_t PointsFor(int length) const;

  bool operator==(const Spacing&) const = default;

 private:
  explicit Spacing(Amount amount) : amount_(amount) {}

  Amount amount_ = Amount::Percent(100);
};

}  // namespace warpkin::core
