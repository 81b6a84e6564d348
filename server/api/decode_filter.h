#pragma once

#include "absl/status/statusor.h"
#include "server/db/types.h"
#include "warpkin/v1/common.pb.h"

namespace warpkin::server {

// Reads a filter of any form, its texts included. INVALID_ARGUMENT past the limits on its size.
absl::StatusOr<core::Filter> DecodeFilter(const v1::Filter& wire);

// Without a filter, everything matches.
template <class Message>
absl::StatusOr<core::Filter> FilterOf(const Message& wire) {
  return wire.has_filter() ? DecodeFilter(wire.filter()) : core::Filter{};
}

}  // namespace warpkin::server
