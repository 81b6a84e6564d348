#include "server/grpc/service.h"

#include <grpcpp/impl/codegen/proto_utils.h>

#include <atomic>
#include <chrono>
#include <string>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "proto/transport.h"
#include "server/grpc/raw_service.h"
#include "server/grpc/request_parser.h"

namespace warpkin::server {
namespace {

using google::protobuf::Message;
using Steady = std::chrono::steady_clock;

class GrpcTransport final : public Transport {
 public:
  GrpcTransport(const grpc::ServerContext& context, RawService::Stream& stream)
      : context_(context), stream_(stream) {}

  std::string_view Authorization() const override {
    const auto found = context_.client_metadata().find(transport::kKeyHeader);
    if (found == context_.client_metadata().end()) return {};
    return {found->second.data(), found->second.size()};
  }

  std::string Peer() const override { return context_.peer(); }

  absl::Status CheckInterruption() override {
    if (std::chrono::system_clock::now() >= deadline_) {
      return absl::DeadlineExceededError("the deadline passed before the work was done");
    }
    // Asking gRPC polls the network, and only a few threads may do that for one call at once.
    if (Steady::now() >= next_ask_.load() && !asking_.exchange(true)) {
      cancelled_ = context_.IsCancelled();
      next_ask_ = Steady::now() + kAskEvery;
      asking_ = false;
    }
    return cancelled_ ? absl::CancelledError("the call was cancelled") : absl::OkStatus();
  }

  absl::StatusOr<bool> Read(Message& request, Reserve reserve) override {
    grpc::ByteBuffer bytes;
    if (!stream_.Read(&bytes)) return false;
    WK_RETURN_IF_ERROR(ParseRequest(bytes, reserve, request));
    return true;
  }

  absl::Status Write(const Message& response, bool last) override {
    grpc::WriteOptions options;
    if (last) options.set_last_message();
    if (stream_.Write(response, options)) return absl::OkStatus();
    return absl::CancelledError("the caller has left");
  }

 private:
  static constexpr std::chrono::milliseconds kAskEvery{10};

  const grpc::ServerContext& context_;
  RawService::Stream& stream_;
  const std::chrono::system_clock::time_point deadline_ = context_.deadline();
  std::atomic<Steady::time_point> next_ask_ = Steady::now() + kAskEvery;
  std::atomic<bool> asking_ = false;
  std::atomic<bool> cancelled_ = false;
};

// The message travels in metadata, which clients limit.
grpc::Status ToGrpc(const absl::Status& status) {
  if (status.ok()) return grpc::Status::OK;
  constexpr size_t kMaxMessageBytes = 1'024;
  std::string message(status.message());
  if (message.size() > kMaxMessageBytes) {
    size_t size = kMaxMessageBytes;
    while (size > 0 && (message[size] & 0xC0) == 0x80) --size;  // Keeps UTF-8 whole.
    message.replace(size, std::string::npos, "...");
  }
  // Both libraries number their codes as the gRPC protocol does.
  return {static_cast<grpc::StatusCode>(status.code()), message};
}

}  // namespace

std::unique_ptr<grpc::Service> MakeService(Guard& guard) {
  auto service = std::make_unique<RawService>();
  for (const Method& method : Methods()) {
    const auto serve = [&guard, &method](grpc::ServerContext& context, RawService::Stream& stream) {
      GrpcTransport transport(context, stream);
      return ToGrpc(guard.Serve(method, transport));
    };
    service->Add(absl::StrCat("/", kServiceName, "/", method.name), serve);
  }
  return service;
}

}  // namespace warpkin::server
