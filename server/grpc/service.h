#pragma once

#include <grpcpp/impl/service_type.h>

#include <map>
#include <memory>
#include <string>

#include "server/api/guard.h"
#include "server/grpc/connections.h"

namespace warpkin::server {

// Methods by their paths, "/SERVICE/METHOD".
using Routes = std::map<std::string, const Method*>;

// Serves the methods that are no subscriptions, each call on a thread. The arguments must outlive
// the result.
std::unique_ptr<grpc::Service> MakeService(const Routes& routes, Guard& guard,
                                           Connections& connections);

}  // namespace warpkin::server
