#pragma once

#include <cstdint>
#include <span>

#include "absl/status/status.h"

namespace warpkin::server {

// Serves the requests that `bytes` stand for, up to the first error, on a few small collections.
absl::Status RunFuzzedRequests(std::span<const uint8_t> bytes);

// Whether `status` is OK or a refusal, rather than a fault of the server.
bool IsOrderly(const absl::Status& status);

}  // namespace warpkin::server
