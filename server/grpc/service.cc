#include "server/grpc/service.h"

#include <grpcpp/impl/codegen/proto_utils.h>

#include <atomic>
#include <chrono>
#include <utility>

#include "common/status_macros.h"
#include "server/grpc/grpc_transport.h"
#include "server/grpc/raw_service.h"
#include "server/grpc/request_parser.h"

namespace warpkin::server {
namespace {

using google::protobuf::Message;
using State = Connections::Use::State;
using Steady = std::chrono::steady_clock;

class BlockingTransport final : public GrpcTransport<Transport> {
 public:
  using GrpcTransport::GrpcTransport;

  void set_stream(RawService::Stream& stream) { stream_ = &stream; }

  absl::Status CheckInterruption() override {
    // Asking gRPC polls the network, and only a few threads may do that for one call at once.
    if (Steady::now() >= next_ask_.load() && !asking_.exchange(true)) {
      cancelled_ = context().IsCancelled();
      next_ask_ = Steady::now() + kAskEvery;
      asking_ = false;
    }
    return Interruption(cancelled_);
  }

  absl::StatusOr<bool> Read(Message& request, Reserve reserve) override {
    WK_RETURN_IF_ERROR(use().Become(State::kReading));
    grpc::ByteBuffer bytes;
    const bool read = stream_->Read(&bytes);
    const absl::Status parsed = read ? ParseRequest(bytes, reserve, request) : absl::OkStatus();
    use().Took(bytes.Length());
    WK_RETURN_IF_ERROR(use().Become(State::kAtWork));
    WK_RETURN_IF_ERROR(parsed);
    return read;
  }

  absl::Status Write(const Message& response, bool last) override {
    grpc::WriteOptions options;
    // gRPC keeps the last message to send it with the status, so that write does not wait.
    if (last) options.set_last_message();
    if (!last) WK_RETURN_IF_ERROR(use().Become(State::kWaiting));
    const bool written = stream_->Write(response, options);
    use().Sent(response.GetCachedSize());
    WK_RETURN_IF_ERROR(use().Become(State::kAtWork));
    return written ? absl::OkStatus() : absl::CancelledError("the caller has left");
  }

 private:
  static constexpr std::chrono::milliseconds kAskEvery{10};

  RawService::Stream* stream_ = nullptr;
  std::atomic<Steady::time_point> next_ask_ = Steady::now() + kAskEvery;
  std::atomic<bool> asking_ = false;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace

std::vector<std::unique_ptr<grpc::Service>> MakeServices(const Routes& routes, Guard& guard,
                                                         Connections& connections) {
  std::map<std::string, std::unique_ptr<RawService>> by_name;
  for (const auto& route : routes) {
    const Method& method = *route.second;
    if (method.subscribe) continue;
    std::unique_ptr<RawService>& service = by_name[route.first.substr(0, route.first.rfind('/'))];
    if (!service) service = std::make_unique<RawService>();
    service->Add(route.first, [&](grpc::ServerContextBase& context, auto run) {
      BlockingTransport transport(connections, context);
      OpenCall open(guard.open_calls(), transport);
      run([&](RawService::Stream& stream) {
        transport.set_stream(stream);
        const absl::Status status = guard.Serve(method, open);
        if (status.ok()) transport.use().set_drained();
        return ToGrpc(status);
      });
    });
  }
  std::vector<std::unique_ptr<grpc::Service>> services;
  services.reserve(by_name.size());
  for (auto& [name, service] : by_name) services.push_back(std::move(service));
  return services;
}

}  // namespace warpkin::server
