// The only use of gRPC's internal classes, which are those that generated code uses. Its public
// ways to take bytes are all asynchronous, and would add a change of thread to every call.
#include "server/grpc/raw_service.h"

#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/support/method_handler.h>

#include <utility>

namespace warpkin::server {
namespace {

class RawHandler final : public grpc::internal::MethodHandler {
 public:
  explicit RawHandler(RawService::Handler handler) : handler_(std::move(handler)) {}

  void RunHandler(const HandlerParameter& call) override {
    using Stream = RawService::Stream;
    handler_(*call.server_context, [&call](RawService::Body body) {
      const auto run = [&body](grpc::ServerContext*, Stream* stream) { return body(*stream); };
      grpc::internal::TemplatedBidiStreamingHandler<Stream, false>(run).RunHandler(call);
    });
  }

 private:
  const RawService::Handler handler_;
};

}  // namespace

void RawService::Add(std::string path, Handler handler) {
  paths_.push_back(std::move(path));
  AddMethod(new grpc::internal::RpcServiceMethod(paths_.back().c_str(),
                                                 grpc::internal::RpcMethod::BIDI_STREAMING,
                                                 new RawHandler(std::move(handler))));
}

}  // namespace warpkin::server
