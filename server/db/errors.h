#pragma once

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "server/store/collection_kind.h"

// The refusals that several parts of the database give.
namespace warpkin::server::db {

absl::Status NoSuchCollection(std::string_view name);
absl::Status NoSuchId(std::string_view id, CollectionKind kind);

// For a range from `start` on that a recording of `length` points does not hold.
absl::Status PastTheEnd(std::string_view id, int64_t length, int64_t start);

// FAILED_PRECONDITION, naming the calls that fit, unless the collection is of the `wanted` kind.
absl::Status RequireKind(std::string_view name, CollectionKind kind, CollectionKind wanted);

}  // namespace warpkin::server::db
