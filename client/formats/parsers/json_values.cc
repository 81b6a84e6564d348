#include "client/formats/parsers/json_values.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "client/formats/cells/cells.h"

namespace warpkin::formats {
namespace {

constexpr int kDigitsOfInt64 = 19;

// The size of the string that `text` starts with, or else 1.
size_t TokenSize(std::string_view text) {
  if (text[0] != '"') return 1;
  size_t size = 1;
  while (size < text.size() && text[size] != '"') size += text[size] == '\\' ? 2 : 1;
  return std::min(size + 1, text.size());
}

bool TakeList(std::string_view& rest, std::vector<double>& values) {
  if (!TakeToken(rest, "[")) return false;
  do {
    double& value = values.emplace_back(kMissing);
    if (TakeToken(rest, "null")) continue;
    const std::from_chars_result result =
        std::from_chars(rest.data(), rest.data() + rest.size(), value);
    if (result.ec != std::errc() || std::abs(value) > kMaxMagnitude) return false;
    rest.remove_prefix(static_cast<size_t>(result.ptr - rest.data()));
  } while (TakeToken(rest, ","));
  return TakeToken(rest, "]");
}

bool TakeLists(std::string_view& rest, std::vector<std::vector<double>>& channels) {
  std::string_view inner = rest;
  if (!TakeToken(inner, "[") || !Trim(inner).starts_with('['))
    return TakeList(rest, channels.emplace_back());
  rest = inner;
  do {
    if (!TakeList(rest, channels.emplace_back())) return false;
  } while (TakeToken(rest, ","));
  return TakeToken(rest, "]");
}

}  // namespace

std::optional<std::string> TakeValues(std::string_view line,
                                      std::vector<std::vector<double>>& channels) {
  int depth = 0;
  for (std::string_view rest = line; !rest.empty();) {
    const std::string_view token = rest.substr(0, TokenSize(rest));
    rest.remove_prefix(token.size());
    if (token == "{" || token == "[") ++depth;
    if (token == "}" || token == "]") --depth;
    if (depth != 1 || token != "\"values\"" || !TakeToken(rest, ":")) continue;
    std::string remainder(line.data(), rest.data());
    if (TakeLists(rest, channels)) return remainder.append("null").append(rest);
    break;
  }
  channels.clear();
  return std::nullopt;
}

bool NeedsRepair(std::string_view line) {
  const auto in_number = [](char c, int /*unused*/) { return IsDigit(c); };
  return line.find("NaN") != std::string_view::npos ||
         !std::ranges::search_n(line, kDigitsOfInt64, 0, in_number).empty();
}

std::string Repaired(std::string_view line) {
  std::string text;
  while (!line.empty()) {
    const size_t number_size = std::min(line.find_first_not_of("0123456789+-.eE"), line.size());
    const size_t size = line.starts_with("NaN") ? 3 : std::max(number_size, TokenSize(line));
    const std::string_view token = line.substr(0, size);
    const bool digits =
        number_size >= kDigitsOfInt64 && std::ranges::all_of(token.substr(1), IsDigit);
    if (digits && !ParseWhole(token)) {
      text.append("\"").append(token).append("\"");
    } else {
      text += token == "NaN" ? "null" : token;
    }
    line.remove_prefix(size);
  }
  return text;
}

}  // namespace warpkin::formats
