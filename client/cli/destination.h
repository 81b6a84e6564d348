#pragma once

#include <cstdint>
#include <string>

#include "client/cli/context.h"
#include "client/cli/flags.h"

namespace warpkin::cli {

// The file that a command saves series to.
struct Destination {
  // Adds -o and --format.
  void Declare(Flags& flags);

  // Says what was saved, unless standard output carries the data.
  void PrintSaved(Context& context, int64_t count, const char* noun) const;

  std::string path = "-";
  std::string format;
};

}  // namespace warpkin::cli
