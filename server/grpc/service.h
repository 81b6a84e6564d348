#pragma once

#include <grpcpp/impl/service_type.h>

#include <memory>

#include "server/api/guard.h"

namespace warpkin::server {

inline constexpr const char* kServiceName = "warpkin.v1.Warpkin";

// The Warpkin service: each method passes `guard`, which must outlive it, to reach its handler.
std::unique_ptr<grpc::Service> MakeService(Guard& guard);

}  // namespace warpkin::server
