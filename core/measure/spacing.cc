#include "core/measure/spacing.h"

#include <algorithm>
#include <optional>

#include "absl/strings/str_cat.h"
#include "core/series/validate.h"

namespace warpkin::core {

absl::StatusOr<Spacing> Spacing::Parse(std::string_view text) {
  if (text.empty()) return Spacing();
  const auto refuse = [&](const std::string& advice) {
    return absl::InvalidArgumentError(absl::StrCat("the spacing ", Quoted(text), " ", advice));
  };
  const std::optional<Amount> amount = Amount::Parse(text);
  if (!amount) {
    return refuse("is not a number of points (12) or a percentage (25%, up to six decimals)");
  }
  if (const std::optional<Amount> meant = Amount::PercentageMeantBy(text)) {
    return refuse("is not a whole number; for a share of the length write " + meant->ToString());
  }
  if (*amount == Amount::Points(0)) return refuse("is below 1; at 1, every start can be a match");
  return Spacing(*amount);
}

int64_t Spacing::PointsFor(int length) const {
  return std::max<int64_t>(amount_.PointsOf(length), 1);
}

}  // namespace warpkin::core
