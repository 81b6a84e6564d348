#pragma once

#include <google/protobuf/message_lite.h>
#include <grpcpp/impl/service_type.h>
#include <grpcpp/server_context.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/sync_stream.h>

#include <functional>
#include <list>
#include <string>

#include "absl/functional/function_ref.h"

namespace warpkin::server {

// A service whose methods get their requests as bytes. Clients cannot tell it from a generated one,
// whatever the streaming of a method. A generated service would parse a request before its key is
// checked or its memory counted, and would pass off a malformed message as the end of a stream.
class RawService final : public grpc::Service {
 public:
  using Stream = grpc::ServerReaderWriter<google::protobuf::MessageLite, grpc::ByteBuffer>;
  using Body = absl::FunctionRef<grpc::Status(Stream&)>;

  // A handler calls `run` once. That runs the body, and returns when all has been sent.
  using Handler = std::function<void(grpc::ServerContextBase&, absl::FunctionRef<void(Body)> run)>;

  // `path` is "/SERVICE/METHOD". Add every method before the service is registered.
  void Add(std::string path, Handler handler);

 private:
  std::list<std::string> paths_;  // gRPC borrows them.
};

}  // namespace warpkin::server
