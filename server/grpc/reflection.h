#pragma once

#include <grpcpp/server_builder.h>

#include "server/grpc/connections.h"

namespace warpkin::server {

// gRPC's reflection service needs no key and has a thread for each stream.
inline constexpr int kMaxReflectionStreams = 32;

// Bounds those streams: the oldest gives way to a new one. `connections` must outlive the server.
void LimitReflection(Connections& connections, grpc::ServerBuilder& builder);

}  // namespace warpkin::server
