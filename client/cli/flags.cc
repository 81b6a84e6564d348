#include "client/cli/flags.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <system_error>

#include "client/cli/errors.h"
#include "fmt/core.h"

namespace warpkin::cli {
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

Flag& Flags::AddParsed(std::string names, Flag::Reader read, std::string help) {
  return flags_.emplace_back(Flag{.names = std::move(names),
                                  .help = std::move(help),
                                  .read = std::move(read),
                                  .group = group_});
}

Flag& Flags::AddChoice(std::string names, std::vector<std::string> words,
                       std::function<void(size_t)> take, std::string help) {
  const auto read = [words, take = std::move(take)](const std::string& text) {
    take(static_cast<size_t>(std::ranges::find(words, text) - words.begin()));
    return absl::OkStatus();
  };
  return AddParsed(std::move(names), read, std::move(help)).Choices(std::move(words));
}

void Flags::Example(std::string_view purpose, std::string_view arguments) {
  examples_ += fmt::format("  # {}\n  warpkin {}\n", purpose, arguments);
}

}  // namespace warpkin::cli
