#include "core/measure/amount.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"

namespace warpkin::core {
namespace {

std::optional<int64_t> ParseMillionths(absl::string_view text) {
  constexpr size_t kDecimals = 6;
  constexpr int64_t kCeiling = Amount::kMaxPoints * Amount::kOne;
  const size_t point = std::min(text.find('.'), text.size());
  const absl::string_view decimals = text.substr(std::min(point + 1, text.size()));
  std::string digits = absl::StrCat(text.substr(0, point), decimals);
  if (digits.empty() || decimals.size() > kDecimals ||
      !std::ranges::all_of(digits, absl::ascii_isdigit)) {
    return std::nullopt;
  }
  digits.append(kDecimals - decimals.size(), '0');
  int64_t value = 0;
  for (const char digit : digits) value = std::min(value * 10 + (digit - '0'), kCeiling);
  return value;
}

}  // namespace

std::optional<Amount> Amount::Parse(std::string_view text) {
  absl::string_view number = absl::StripAsciiWhitespace({text.data(), text.size()});
  const bool relative = absl::ConsumeSuffix(&number, "%");
  const std::optional<int64_t> millionths = ParseMillionths(absl::StripAsciiWhitespace(number));
  if (!millionths) return std::nullopt;
  return Amount{.relative = relative, .millionths = *millionths};
}

std::optional<Amount> Amount::PercentageMeantBy(std::string_view text) {
  const std::optional<Amount> amount = Parse(text);
  if (!amount || amount->relative || amount->millionths == 0) return std::nullopt;
  if (text.find('.') == std::string_view::npos) return std::nullopt;
  const int64_t factor = amount->millionths <= kOne ? 100 : 1;
  return Amount{.relative = true, .millionths = amount->millionths * factor};
}

std::string Amount::ToString() const {
  std::string text = absl::StrFormat("%d.%06d", millionths / kOne, millionths % kOne);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.back() == '.') text.pop_back();
  return relative ? text + "%" : text;
}

int64_t Amount::PointsOf(int length) const {
  if (!relative) return (millionths + kOne - 1) / kOne;
  constexpr int64_t kWhole = 100 * kOne;
  if (length > 0 && millionths / kWhole >= kMaxPoints / length) return kMaxPoints;
  // The whole lengths are counted apart from the rest, so that no product overflows.
  return millionths / kWhole * length + (millionths % kWhole * length + kWhole - 1) / kWhole;
}

}  // namespace warpkin::core
