#pragma once

#include <optional>

#include "client/cli/flags.h"
#include "warpkin/settings.h"

namespace warpkin::cli {

// --keep-points and --keep-time. `retention` must outlive the parse.
void AddRetentionFlags(Flags& flags, std::optional<Retention>& retention);

}  // namespace warpkin::cli
