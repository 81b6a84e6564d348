#pragma once

#include <grpcpp/impl/service_type.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "server/api/guard.h"
#include "server/grpc/connections.h"

namespace warpkin::server {

// Methods by their paths, "/SERVICE/METHOD".
using Routes = std::map<std::string, const Method*>;

// Serves the methods that are no subscriptions, each call on a thread. There is one service for
// each name, as reflection lists them so. The arguments must outlive the result.
std::vector<std::unique_ptr<grpc::Service>> MakeServices(const Routes& routes, Guard& guard,
                                                         Connections& connections);

}  // namespace warpkin::server
