#pragma once

#include <cstddef>

#include "absl/status/status.h"
#include "core/index/filter.h"

namespace warpkin::server::db {

inline constexpr int kMaxFilterDepth = 32;
inline constexpr size_t kMaxFilterParts = 1'000;
inline constexpr size_t kMaxFilterValues = 10'000;

// Counts the parts of one filter as it is read. Past a limit, adding is INVALID_ARGUMENT.
class FilterSize {
 public:
  // A part that lists `values`. The outermost part has the depth 1.
  absl::Status AddPart(int depth, size_t values);

  // A part with all the parts inside it.
  absl::Status AddWhole(const core::Filter& filter, int depth);

 private:
  size_t parts_ = 0;
  size_t values_ = 0;
};

absl::Status FilterTooLarge();

}  // namespace warpkin::server::db
