#pragma once

#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"

namespace warpkin {

// Decimal numbers, read whole and correctly rounded. NaN is refused.
absl::StatusOr<double> ParseReal(std::string_view text);
absl::StatusOr<int64_t> ParseInteger(std::string_view text, int64_t min, int64_t max);

}  // namespace warpkin
