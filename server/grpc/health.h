#pragma once

#include <grpcpp/impl/service_type.h>

#include <atomic>
#include <memory>

namespace warpkin::server {

// The standard health service, which reports `serving` and borrows it. gRPC's own starts threads
// that also read the other calls from the network, and handing each over costs about 20 µs.
std::unique_ptr<grpc::Service> MakeHealthService(const std::atomic<bool>& serving);

}  // namespace warpkin::server
