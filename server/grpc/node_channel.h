#pragma once

#include <memory>

#include "server/api/node/channel.h"
#include "server/grpc/node_tls.h"

namespace warpkin::server {

// Calls other nodes over gRPC, with one connection to each.
std::unique_ptr<NodeChannel> MakeNodeChannel(NodeTlsConfig tls);

}  // namespace warpkin::server
