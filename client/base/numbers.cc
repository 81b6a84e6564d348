#include "client/base/numbers.h"

#include <charconv>
#include <cmath>
#include <limits>
#include <string>
#include <system_error>

#include "client/base/errors.h"
#include "fmt/core.h"

namespace warpkin {
namespace {

template <typename T>
bool ReadWhole(std::string_view text, T& number) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  return error == std::errc() && stop == end;
}

}  // namespace

absl::StatusOr<double> ParseReal(std::string_view text) {
  double number = 0;
  if (ReadWhole(text, number) && !std::isnan(number)) return number;
  return Invalid("expected a number, not '{}'", text);
}

absl::StatusOr<int64_t> ParseInteger(std::string_view text, int64_t min, int64_t max) {
  int64_t number = 0;
  if (ReadWhole(text, number) && number >= min && number <= max) return number;
  const std::string range = max == std::numeric_limits<int64_t>::max()
                                ? fmt::format("of at least {}", min)
                                : fmt::format("from {} to {}", min, max);
  return Invalid("expected a whole number {}, not '{}'", range, text);
}

}  // namespace warpkin
