#include "server/server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/resource_quota.h>
#include <spdlog/spdlog.h>

#include "absl/memory/memory.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "proto/transport.h"
#include "server/grpc/health.h"
#include "server/grpc/service.h"

namespace warpkin::server {
namespace {

constexpr auto kShutdownGrace = std::chrono::seconds(1);

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> CredentialsFor(const Config& config) {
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

void Configure(const Config& config, grpc::ServerBuilder& builder) {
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

struct Server::State {
  State(const Config& config, const Keys& keys, std::unique_ptr<Store> store)
      : drop_damaged(config.drop_damaged),
        catalog(std::move(store), config.threads, config.memory_budget),
        metrics(catalog),
        guard(config, keys, serving, catalog, metrics) {}

  const bool drop_damaged;
  std::atomic<bool> serving = false;
  Catalog catalog;
  Metrics metrics;
  Guard guard;
  std::unique_ptr<grpc::Service> service = MakeService(guard);
  std::unique_ptr<grpc::Service> health = MakeHealthService(serving);
  std::unique_ptr<grpc::Server> grpc;
  int port = 0;
  int metrics_port = 0;
};

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const Config& config) {
  WK_ASSIGN_OR_RETURN(const auto address, transport::Address::Parse(config.listen));
  WK_ASSIGN_OR_RETURN(const Keys keys, Keys::From(config));
  transport::KeepGrpcStarted();
  WK_ASSIGN_OR_RETURN(const auto credentials, CredentialsFor(config));
  WK_ASSIGN_OR_RETURN(std::unique_ptr<Store> store, Store::Open(config.data_dir));
  auto state = std::make_unique<State>(config, keys, std::move(store));
  if (!config.metrics_listen.empty()) {
    WK_ASSIGN_OR_RETURN(state->metrics_port, state->metrics.Serve(config.metrics_listen));
  }

  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  Configure(config, builder);
  builder.AddListeningPort(config.listen, credentials, &state->port);
  builder.RegisterService(state->service.get());
  builder.RegisterService(state->health.get());
  state->grpc = builder.BuildAndStart();
  const bool tls = !config.tls_cert_file.empty();
  if (!state->grpc) {
    return absl::FailedPreconditionError(absl::StrCat(
        "cannot listen on ", config.listen, ": it is in use or not an address of this machine",
        tls ? ", or the TLS certificate and key are not a pair of PEM files" : ""));
  }
  if (!tls && !address.IsLoopback()) {
    spdlog::warn("without TLS, keys and data cross the network in clear text");
  }
  return absl::WrapUnique(new Server(std::move(state)));
}

Server::Server(std::unique_ptr<State> state) : state_(std::move(state)) {}

Server::~Server() {
  state_->serving = false;
  state_->grpc->Shutdown(std::chrono::system_clock::now() + kShutdownGrace);
}

absl::Status Server::Load(const core::Interruption& interruption) {
  Catalog& catalog = state_->catalog;
  if (state_->drop_damaged) {
    WK_ASSIGN_OR_RETURN(const auto dropped, catalog.store().DropDamaged());
    for (const std::string& line : dropped) spdlog::warn("dropped as damaged: {}", line);
  }
  WK_RETURN_IF_ERROR(catalog.Load(interruption));
  if (catalog.budget().Used() > catalog.budget().limit()) {
    spdlog::warn("the data takes {} MiB, more than the memory budget: writes will be refused",
                 catalog.budget().Used() >> 20);
  }
  state_->serving = true;
  return absl::OkStatus();
}

int Server::port() const { return state_->port; }

int Server::metrics_port() const { return state_->metrics_port; }

}  // namespace warpkin::server
