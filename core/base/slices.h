#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "common/status_macros.h"

namespace warpkin::core {

// Calls take(slice) for consecutive slices of at most `size` items, and stops at the first error.
template <class T, class Take>
absl::Status ForEachSlice(std::span<T> items, size_t size, const Take& take) {
  for (size_t done = 0; done < items.size(); done += size) {
    WK_RETURN_IF_ERROR(take(items.subspan(done, std::min(size, items.size() - done))));
  }
  return absl::OkStatus();
}

}  // namespace warpkin::core
