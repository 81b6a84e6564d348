#include "core/mining/discovery.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "core/cascade/options.h"
#include "core/series/validate.h"

namespace warpkin::core {

absl::Status ValidateForSeries(const DiscoveryOptions& options) {
  return ValidateOptions({.k = options.k});
}

absl::Status ValidateForRecordings(const DiscoveryOptions& options, int channels) {
  WK_RETURN_IF_ERROR(ValidateForSeries(options));
  const int longest = std::min(kMaxLength, static_cast<int>(kMaxValues) / std::max(channels, 1));
  if (options.length < kMinItemLength || options.length > longest) {
    return absl::InvalidArgumentError(absl::StrCat("length must be from ", kMinItemLength, " to ",
                                                   longest, " points, not ", options.length));
  }
  return ValidateRange(options.range);
}

}  // namespace warpkin::core
