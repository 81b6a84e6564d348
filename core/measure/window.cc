#include "core/measure/window.h"

#include <algorithm>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/series/validate.h"

namespace warpkin::core {

absl::StatusOr<Window> Window::Parse(std::string_view text) {
  const auto refuse = [&](const std::string& advice) {
    return absl::InvalidArgumentError(absl::StrCat("the window ", Quoted(text), " ", advice));
  };
  if (absl::EqualsIgnoreCase(absl::StripAsciiWhitespace({text.data(), text.size()}), "full")) {
    return Full();
  }
  const std::optional<Amount> amount = Amount::Parse(text);
  if (!amount) {
    return refuse("is not a radius in samples (12), a percentage (5%, up to six decimals) or full");
  }
  if (amount->relative && amount->millionths > 100 * Amount::kOne) return refuse("is above 100%");
  if (const std::optional<Amount> meant = Amount::PercentageMeantBy(text)) {
    return refuse("is not a whole radius; for a share of the length write " + meant->ToString());
  }
  return Window(*amount);
}

std::string Window::ToString() const { return *this == Full() ? "full" : amount_.ToString(); }

int Window::RadiusFor(int length) const {
  return static_cast<int>(std::min<int64_t>(amount_.PointsOf(length), length));
}

}  // namespace warpkin::core
