// The only use of gRPC's internal classes, which are those that generated code uses. Its public
// ways to take bytes are all asynchronous, and would add a change of thread to every call.
#include "server/grpc/raw_service.h"

#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/support/method_handler.h>

#include <utility>

namespace warpkin::server {

void RawService::Add(std::string path, Handler handler) {
  using StreamHandler = grpc::internal::BidiStreamingHandler<RawService, grpc::ByteBuffer,
                                                             google::protobuf::MessageLite>;
  const auto run = [handler = std::move(handler)](RawService*, grpc::ServerContext* context,
                                                  Stream* stream) {
    return handler(*context, *stream);
  };
  paths_.push_back(std::move(path));
  AddMethod(new grpc::internal::RpcServiceMethod(paths_.back().c_str(),
                                                 grpc::internal::RpcMethod::BIDI_STREAMING,
                                                 new StreamHandler(run, this)));
}

}  // namespace warpkin::server
