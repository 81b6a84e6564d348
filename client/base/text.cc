#include "client/base/text.h"

#include <algorithm>
#include <array>

#include "fmt/format.h"

namespace warpkin {
namespace {

// Three significant digits without an exponent, for numbers of about 0.001 and more.
std::string ThreeDigits(double number) {
  return number >= 999.5 ? fmt::format("{:.0f}", number) : fmt::format("{:.3g}", number);
}

}  // namespace

size_t DisplayWidth(std::string_view text) {
  // fmt pads by display width, and no text is wider than it has bytes.
  const size_t padding = fmt::formatted_size("{:{}}", text, text.size()) - text.size();
  return text.size() - padding;
}

std::string FormatCount(uint64_t count) { return fmt::format("{}", fmt::group_digits(count)); }

std::string Counted(uint64_t count, std::string_view noun) {
  std::string text = fmt::format("{} {}", FormatCount(count), noun);
  if (count == 1 || noun.ends_with("series")) return text;
  if (noun.ends_with("ry") || noun.ends_with("ly")) return text.substr(0, text.size() - 1) + "ies";
  return text + (noun.ends_with("ch") || noun.ends_with('s') ? "es" : "s");
}

std::string FormatReal(double number) { return fmt::format("{:.6g}", number); }

std::string FormatShare(double share) {
  // Nearly everything must not read as everything.
  if (share > 0.999 && share < 1) return fmt::format("{:.3f}%", std::min(100 * share, 99.999));
  return ThreeDigits(100 * share) + "%";
}

std::string FormatBytes(uint64_t bytes) {
  constexpr std::array kUnits = {"B", "kB", "MB", "GB", "TB"};
  auto amount = static_cast<double>(bytes);
  size_t unit = 0;
  for (; amount >= 999.5 && unit + 1 < kUnits.size(); ++unit) amount /= 1000;
  return fmt::format("{} {}", ThreeDigits(amount), kUnits[unit]);
}

std::string FormatSeconds(double seconds) {
  if (seconds < 1e-3) return ThreeDigits(seconds * 1e6) + " µs";
  if (seconds < 1) return ThreeDigits(seconds * 1e3) + " ms";
  if (seconds < 120) return ThreeDigits(seconds) + " s";
  if (seconds < 7200) return ThreeDigits(seconds / 60) + " min";
  return ThreeDigits(seconds / 3600) + " h";
}

}  // namespace warpkin
