#pragma once

#include <google/protobuf/message.h>
#include <grpcpp/support/byte_buffer.h>

#include "absl/status/status.h"
#include "server/api/transport.h"

namespace warpkin::server {

// Works out from `bytes` how much memory the parsed request will take, and parses it only if
// `reserve` accepts that.
absl::Status ParseRequest(grpc::ByteBuffer& bytes, Transport::Reserve reserve,
                          google::protobuf::Message& request);

}  // namespace warpkin::server
