#pragma once

#include <string>

#include "server/api/call.h"

namespace warpkin::server::handlers {

// Lays `choice` over the default comparison of the collection `name`, durably.
absl::StatusOr<CollectionPtr> ChangeComparison(Call& call, const std::string& name,
                                               const core::ComparisonChoice& choice);

}  // namespace warpkin::server::handlers
