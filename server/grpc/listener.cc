#include "server/grpc/listener.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/resource_quota.h>

#include "absl/memory/memory.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "proto/grpc_lifetime.h"
#include "proto/transport.h"
#include "server/grpc/health.h"
#include "server/grpc/service.h"

namespace warpkin::server {
namespace {

constexpr auto kShutdownGrace = std::chrono::seconds(1);

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> CredentialsFor(const GrpcConfig& config) {
  if (config.tls_cert_file.empty() != config.tls_key_file.empty()) {
    return absl::InvalidArgumentError("--tls-cert and --tls-key go together");
  }
  if (config.tls_cert_file.empty()) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions options;
  auto& pair = options.pem_key_cert_pairs.emplace_back();
  WK_ASSIGN_OR_RETURN(pair.cert_chain, transport::ReadFile(config.tls_cert_file));
  WK_ASSIGN_OR_RETURN(pair.private_key, transport::ReadFile(config.tls_key_file));
  return grpc::SslServerCredentials(options);
}

void Configure(const GrpcConfig& config, grpc::ServerBuilder& builder) {
  builder.SetMaxReceiveMessageSize(transport::kMaxRequestBytes);
  // With it, a second server would share the port in silence.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // Clients ping during long calls, and our own pings free the calls of clients that vanished.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5'000);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 60'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 60'000);
  // Holds back messages that are still arriving, which the memory budget cannot see.
  builder.SetResourceQuota(grpc::ResourceQuota().Resize(
      std::max(config.memory_budget / 8, 4 * transport::kMaxRequestBytes)));
  // A thread beyond this many ends after its call, and the next call has to start one.
  builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, 2 * config.threads + 2);
}

}  // namespace

struct GrpcListener::State {
  GrpcConfig config;
  std::shared_ptr<grpc::ServerCredentials> credentials;
  std::unique_ptr<grpc::Service> service;
  std::unique_ptr<grpc::Service> health;
  std::unique_ptr<grpc::Server> server;
};

absl::StatusOr<std::unique_ptr<GrpcListener>> GrpcListener::Create(const GrpcConfig& config) {
  transport::KeepGrpcStarted();
  auto state = std::make_unique<State>();
  state->config = config;
  WK_ASSIGN_OR_RETURN(state->credentials, CredentialsFor(config));
  return absl::WrapUnique(new GrpcListener(std::move(state)));
}

GrpcListener::GrpcListener(std::unique_ptr<State> state) : state_(std::move(state)) {}

GrpcListener::~GrpcListener() {
  if (state_->server) state_->server->Shutdown(std::chrono::system_clock::now() + kShutdownGrace);
}

absl::StatusOr<int> GrpcListener::Start(Guard& guard) {
  const GrpcConfig& config = state_->config;
  state_->service = MakeService(guard);
  state_->health = MakeHealthService(guard);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  Configure(config, builder);
  int port = 0;
  builder.AddListeningPort(config.listen, state_->credentials, &port);
  builder.RegisterService(state_->service.get());
  builder.RegisterService(state_->health.get());
  state_->server = builder.BuildAndStart();
  if (state_->server) return port;
  const bool tls = !config.tls_cert_file.empty();
  return absl::FailedPreconditionError(absl::StrCat(
      "cannot listen on ", config.listen, ": it is in use or not an address of this machine",
      tls ? ", or the TLS certificate and key are not a pair of PEM files" : ""));
}

}  // namespace warpkin::server
