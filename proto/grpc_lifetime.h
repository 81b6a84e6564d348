#pragma once

#include <grpc/grpc.h>

#include <mutex>

namespace warpkin::transport {

// Keeps gRPC started until the process ends. Otherwise the last client or server to go shuts it
// down, which waits up to ten seconds for a poller after any large transfer.
inline void KeepGrpcStarted() {
  static std::once_flag once;
  std::call_once(once, grpc_init);
}

}  // namespace warpkin::transport
