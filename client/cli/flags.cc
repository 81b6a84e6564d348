#include "client/cli/flags.h"

#include "fmt/core.h"

namespace warpkin::cli {

Flag& Flags::AddParsed(std::string names, Flag::Reader read, std::string help) {
  return flags_.emplace_back(Flag{.names = std::move(names),
                                  .help = std::move(help),
                                  .read = std::move(read),
                                  .group = group_});
}

void Flags::Example(std::string_view purpose, std::string_view arguments) {
  examples_ += fmt::format("  # {}\n  warpkin {}\n", purpose, arguments);
}

}  // namespace warpkin::cli
