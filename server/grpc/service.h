#pragma once

#include <grpcpp/impl/service_type.h>

#include <memory>

#include "server/api/guard.h"

namespace warpkin::server {

// The Warpkin service: every method of the table, served by `guard`, which must outlive it.
std::unique_ptr<grpc::Service> MakeService(Guard& guard);

}  // namespace warpkin::server
