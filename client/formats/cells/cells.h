#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "client/formats/options.h"
#include "warpkin/series.h"

// What the text of one cell means.
namespace warpkin::formats {

inline constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kMaxMagnitude = 1e100;

inline bool IsDigit(char c) { return c >= '0' && c <= '9'; }
inline bool IsBlank(char c) { return c == ' ' || c == '\t'; }

inline std::string_view Trim(std::string_view text) {
  while (!text.empty() && IsBlank(text.front())) text.remove_prefix(1);
  while (!text.empty() && IsBlank(text.back())) text.remove_suffix(1);
  return text;
}

// Removes leading blanks from `text`, and then `token` if it comes next.
inline bool TakeToken(std::string_view& text, std::string_view token) {
  while (!text.empty() && IsBlank(text.front())) text.remove_prefix(1);
  if (!text.starts_with(token)) return false;
  text.remove_prefix(token.size());
  return true;
}

// Removes the text before the first of `ends` from `rest`, and returns it trimmed.
inline std::string_view TakeUntil(std::string_view& rest, std::string_view ends) {
  const auto end = std::ranges::find_first_of(rest, ends);
  const std::string_view text(rest.begin(), end);
  rest.remove_prefix(text.size());
  return Trim(text);
}

std::string Lowercase(std::string_view text);

// Empty, or a usual spelling of a missing value such as NaN, NA or ?.
bool IsMissing(std::string_view cell);

// A number with this decimal mark, and perhaps with its thousands set apart.
std::optional<double> ParseNumber(std::string_view cell, DecimalMark mark);

std::optional<double> ParseNumberWithAnyMark(std::string_view cell);

// Digits with an optional minus sign, if they fit.
inline std::optional<int64_t> ParseWhole(std::string_view cell) {
  int64_t whole = 0;
  const char* end = cell.data() + cell.size();
  const std::from_chars_result result = std::from_chars(cell.data(), end, whole);
  if (result.ptr != end || result.ec != std::errc()) return std::nullopt;
  return whole;
}

// Reads the numbers of one file, which all have the same decimal mark.
class NumberReader {
 public:
  // Without a `mark`, the first cell that can be read only one way settles it.
  explicit NumberReader(std::optional<DecimalMark> mark) : mark_(mark) {}

  // A missing value is NaN. False unless the cell is that or a number within kMaxMagnitude.
  bool Read(std::string_view cell, double& value) {
    if (mark_ == DecimalMark::kPoint) {
      const char* end = cell.data() + cell.size();
      const std::from_chars_result result = std::from_chars(cell.data(), end, value);
      if (result.ptr == end && result.ec == std::errc()) return !(std::abs(value) > kMaxMagnitude);
    }
    return ReadUnusual(cell, value);
  }

  // What was expected in place of a cell that Read turned down.
  std::string Complaint(std::string_view cell) const;

 private:
  bool ReadUnusual(std::string_view cell, double& value);

  std::optional<DecimalMark> mark_;
};

// The shortest text that reads back as `number`; whole numbers below 1e15 have no exponent.
std::string PlainNumber(double number);

// The plain spelling of a cell that is a number, so that 2.0 is 2; other cells stay as they are.
std::string Respelt(std::string_view cell);

// A label is text and stays as it is written, except for a number that a program printed with an
// exponent: 2.0e+00 is 2. NaN and ? are no label.
std::string LabelOf(std::string_view cell);

// A whole number that keeps all its digits.
TagValue WholeTag(int64_t number);

// A number, unless it is a code that a number would spoil, such as 007 or 12E3.
TagValue TagOf(std::string_view cell, DecimalMark mark);

}  // namespace warpkin::formats
