#pragma once

#include <grpcpp/impl/service_type.h>

#include <memory>

#include "server/api/guard.h"

namespace warpkin::server {

// The standard health service, which says whether `guard` is serving. gRPC's own starts threads
// that also read the other calls from the network, and handing each over costs about 20 µs.
std::unique_ptr<grpc::Service> MakeHealthService(const Guard& guard);

}  // namespace warpkin::server
