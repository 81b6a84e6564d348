#pragma once

#include <stdexcept>
#include <utility>

#include "absl/status/statusor.h"

namespace warpkin::bench {

// A failed call ends a benchmark: its time would mean nothing.
inline void Must(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}
template <typename T>
T Must(absl::StatusOr<T> result) {
  Must(result.status());
  return *std::move(result);
}

}  // namespace warpkin::bench
