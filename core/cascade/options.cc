#include "core/cascade/options.h"

#include "absl/strings/str_cat.h"

namespace warpkin::core {

absl::Status ValidateOptions(const SearchOptions& options) {
  if (options.k == 0) return absl::InvalidArgumentError("k is 0; ask for at least 1 result");
  if (options.max_distance >= 0) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("max_distance is ", options.max_distance, "; it must be 0 or more"));
}

}  // namespace warpkin::core
