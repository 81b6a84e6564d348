#pragma once

#include "client/cli/flags.h"
#include "client/formats/options.h"

namespace warpkin::cli {

// Adds the flags that say how to read a file. `options` must outlive the parse.
void AddFileFlags(Flags& flags, FileOptions& options);

}  // namespace warpkin::cli
