#pragma once

#include <grpcpp/server_context.h>

#include <chrono>
#include <string>
#include <string_view>

#include "proto/transport.h"
#include "server/api/transport.h"
#include "server/api/transport_rules.h"
#include "server/grpc/connections.h"

namespace warpkin::server {

// What calls and subscriptions over gRPC have in common. `Interface` is a kind of Transport.
template <class Interface>
class GrpcTransport : public Interface {
 public:
  GrpcTransport(Connections& connections, grpc::ServerContextBase& context)
      : context_(context), use_(connections, context) {}

  std::string_view Authorization() const final {
    const auto found = context_.client_metadata().find(transport::kKeyHeader);
    if (found == context_.client_metadata().end()) return {};
    return {found->second.data(), found->second.size()};
  }

  std::string Peer() const final { return use_.peer(); }
  std::chrono::system_clock::time_point Deadline() const final { return deadline_; }
  void Abort(const absl::Status& status) final { use_.Abort(status); }
  void Disconnect() final { use_.Disconnect(); }

  Connections::Use& use() { return use_; }

 protected:
  const grpc::ServerContextBase& context() const { return context_; }

  absl::Status Interruption(bool cancelled) const {
    if (std::chrono::system_clock::now() >= deadline_) return PastDeadline();
    return cancelled ? absl::CancelledError("the call was cancelled") : absl::OkStatus();
  }

 private:
  const grpc::ServerContextBase& context_;
  const std::chrono::system_clock::time_point deadline_ = context_.deadline();
  Connections::Use use_;
};

inline grpc::Status ToGrpc(const absl::Status& status) {
  if (status.ok()) return grpc::Status::OK;
  // Both libraries number their codes as the gRPC protocol does.
  return {static_cast<grpc::StatusCode>(status.code()), TextForCaller(status)};
}

}  // namespace warpkin::server
