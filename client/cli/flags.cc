#include "client/cli/flags.h"

#include <algorithm>

#include "fmt/core.h"

namespace warpkin::cli {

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
