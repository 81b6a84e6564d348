#pragma once

#include <vector>

#include "server/api/guard.h"

namespace warpkin::server {

inline constexpr const char* kHealthServiceName = "grpc.health.v1.Health";

// The methods of the standard health service, which says whether `guard` is serving. They pass the
// guard too, and so its limits hold for them.
std::vector<Method> HealthMethods(const Guard& guard);

}  // namespace warpkin::server
