#include "client/formats/cells/cells.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include "absl/strings/ascii.h"
#include "client/base/errors.h"

namespace warpkin::formats {
namespace {

// Whole numbers of up to this many digits are exact in a double.
constexpr size_t kExactDigits = 15;

bool Consume(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

size_t LeadingDigits(std::string_view text) {
  return static_cast<size_t>(std::ranges::find_if_not(text, IsDigit) - text.begin());
}

bool ConsumeThousandsMark(std::string_view& text, DecimalMark mark) {
  return Consume(text, mark == DecimalMark::kPoint ? "," : ".") || Consume(text, " ") ||
         Consume(text, "'") || Consume(text, "\u00a0") || Consume(text, "\u202f") ||
         Consume(text, "\u2019");
}

bool IsLongWholeNumber(std::string_view cell) {
  Consume(cell, "-");
  return cell.size() > kExactDigits && LeadingDigits(cell) == cell.size();
}

// Programs print an exponent with its sign, or after a decimal mark.
bool IsCodeWithLetter(std::string_view cell) {
  const size_t digits = LeadingDigits(cell);
  return cell.find_first_of("eE") == digits && LeadingDigits(cell.substr(digits + 1)) > 0;
}

}  // namespace

std::string Lowercase(std::string_view text) {
  return absl::AsciiStrToLower({text.data(), text.size()});
}

bool IsMissing(std::string_view cell) {
  static constexpr std::array<std::string_view, 10> kSpellings = {
      "", "nan", "-nan", "?", "na", "n/a", "#n/a", "<na>", "null", "none"};
  return cell.size() <= 4 && std::ranges::find(kSpellings, Lowercase(cell)) != kSpellings.end();
}

std::optional<double> ParseNumber(std::string_view cell, DecimalMark mark) {
  const bool negative = Consume(cell, "-") || Consume(cell, "\u2212");
  if (!negative) Consume(cell, "+");
  std::array<char, 128> plain;  // NOLINT(*-member-init): only what is written is read.
  if (cell.empty() || cell.size() > plain.size() || cell[0] == '-') return std::nullopt;

  const size_t leading = LeadingDigits(cell);
  char* end = plain.data() + cell.copy(plain.data(), leading);
  const bool may_group = leading >= 1 && leading <= 3 && cell[0] != '0';
  cell.remove_prefix(leading);
  while (may_group && ConsumeThousandsMark(cell, mark)) {
    if (LeadingDigits(cell) != 3) return std::nullopt;
    end += cell.copy(end, 3);
    cell.remove_prefix(3);
    if (cell.starts_with('e') || cell.starts_with('E')) return std::nullopt;
  }
  if (Consume(cell, mark == DecimalMark::kPoint ? "." : ",")) {
    *end++ = '.';
  } else if (cell.starts_with('.')) {
    return std::nullopt;
  }
  end += cell.copy(end, cell.size());

  double value = 0;
  const std::from_chars_result result = std::from_chars(plain.data(), end, value);
  if (result.ptr != end || result.ec != std::errc() || std::isnan(value)) return std::nullopt;
  return negative ? -value : value;
}

std::optional<double> ParseNumberWithAnyMark(std::string_view cell) {
  const std::optional<double> number = ParseNumber(cell, DecimalMark::kPoint);
  return number ? number : ParseNumber(cell, DecimalMark::kComma);
}

bool NumberReader::ReadUnusual(std::string_view cell, double& value) {
  std::optional<double> number = ParseNumber(cell, mark_.value_or(DecimalMark::kPoint));
  if (!mark_ && cell.find_first_of(".,") != std::string_view::npos) {
    const std::optional<double> with_comma = ParseNumber(cell, DecimalMark::kComma);
    if (number.has_value() == with_comma.has_value()) return false;
    mark_ = number ? DecimalMark::kPoint : DecimalMark::kComma;
    if (!number) number = with_comma;
  }
  value = number.value_or(kMissing);
  return number ? std::abs(value) <= kMaxMagnitude : IsMissing(cell);
}

std::string NumberReader::Complaint(std::string_view cell) const {
  const std::optional<double> with_point = ParseNumber(cell, DecimalMark::kPoint);
  const std::optional<double> with_comma = ParseNumber(cell, DecimalMark::kComma);
  if (!with_point && !with_comma) return "expected a number, found " + Quoted(cell);
  if (std::abs(with_point.value_or(with_comma.value_or(0))) > kMaxMagnitude) {
    return "expected a finite number of magnitude 1e100 at most, found " + Quoted(cell);
  }
  if (!mark_) {
    return Quoted(cell) + " can be read two ways; give --decimal point or --decimal comma";
  }
  return fmt::format("expected a number with a decimal {}, found {}; see --decimal",
                     mark_ == DecimalMark::kPoint ? "point" : "comma", Quoted(cell));
}

std::string PlainNumber(double number) {
  std::array<char, 32> text{};
  const bool whole = std::abs(number) < 1e15 && number == std::trunc(number);
  char* const last = text.data() + text.size();
  return {text.data(), whole ? std::to_chars(text.data(), last, static_cast<int64_t>(number)).ptr
                             : std::to_chars(text.data(), last, number).ptr};
}

std::string Respelt(std::string_view cell) {
  const std::optional<double> number = ParseNumber(cell, DecimalMark::kPoint);
  const bool numeric = number && std::isfinite(*number) && !IsLongWholeNumber(cell);
  return numeric ? PlainNumber(*number) : std::string(cell);
}

std::string LabelOf(std::string_view cell) {
  if (cell == "?" || cell == "NaN" || cell == "nan") return "";
  const size_t sign = cell.find_last_of("+-");
  const bool printed = sign != std::string_view::npos && sign > cell.find('.');
  return printed ? Respelt(cell) : std::string(cell);
}

TagValue WholeTag(int64_t number) {
  constexpr int64_t kExact = int64_t{1} << 53;
  if (number > kExact || number < -kExact) return number;
  return static_cast<double>(number);
}

TagValue TagOf(std::string_view cell, DecimalMark mark) {
  if ((cell.starts_with('0') && LeadingDigits(cell) > 1) || IsCodeWithLetter(cell)) {
    return std::string(cell);
  }
  if (const std::optional<int64_t> whole = ParseWhole(cell)) return WholeTag(*whole);
  const std::optional<double> number = ParseNumber(cell, mark);
  if (number && std::isfinite(*number) && !IsLongWholeNumber(cell)) return *number;
  return std::string(cell);
}

}  // namespace warpkin::formats
