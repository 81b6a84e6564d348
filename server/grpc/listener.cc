#include "server/grpc/listener.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/resource_quota.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "absl/memory/memory.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/status_macros.h"
#include "proto/grpc_lifetime.h"
#include "proto/transport.h"
#include "server/api/limited_log.h"
#include "server/api/node/channel.h"
#include "server/api/transport_rules.h"
#include "server/grpc/certificate.h"
#include "server/grpc/connections.h"
#include "server/grpc/health.h"
#include "server/grpc/reflection.h"
#include "server/grpc/service.h"
#include "server/grpc/subscription_service.h"
#include "server/net/listening_sockets.h"

namespace warpkin::server {
namespace {

Connections::Limits LimitsOf(const GrpcConfig& config) {
  const size_t backlog = MostBacklogBytes(config.memory_budget);
  return {.connections = static_cast<size_t>(config.max_connections),
          .backlog_bytes = backlog,
          .window_bytes = std::min(backlog / 256, 4 * transport::kChunkBytes)};
}

void Configure(const GrpcConfig& config, grpc::ServerBuilder& builder) {
  builder.SetMaxReceiveMessageSize(transport::kMaxRequestBytes);
  // Clients and nodes ping during long calls, and our own pings free the calls of clients that
  // vanished.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 500);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 60'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 60'000);
  // With a fixed window, a sender waits for a call that is not reading, and does not fill memory.
  const Connections::Limits limits = LimitsOf(config);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES,
                             static_cast<int>(limits.window_bytes));
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_FRAME_SIZE,
                             static_cast<int>(transport::kChunkBytes));
  // A thread beyond this many ends after its call, and the next call has to start one.
  const int pollers = std::max(2 * config.threads + 2, config.calls.max_calls / 2);
  builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, pollers);
  // These are last resorts, well above the limits of the guard and of Connections. gRPC enforces
  // them on whichever call comes to hand.
  const CallLimits& calls = config.calls;
  const int threads = pollers + 2 * calls.max_calls + calls.max_streams +
                      8 * kMaxReflectionStreams + (config.node ? NodeMethod().max_open : 0);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, threads + calls.max_watches);
  builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(threads).Resize(
      8 * limits.backlog_bytes + limits.connections * transport::kChunkBytes / 4));
}

}  // namespace

absl::Status RequireSafeGrpc(const GrpcConfig& config, const std::string& version) {
  constexpr std::pair kFirstSafe(1, 60);
  WK_ASSIGN_OR_RETURN(const auto address, transport::Address::Parse(config.listen));
  if (address.IsLoopback() || config.allow_old_grpc) return absl::OkStatus();
  const std::pair<std::string, std::string> parts = absl::StrSplit(version, '.');
  std::pair<int, int> number;
  const bool parsed = absl::SimpleAtoi(parts.first, &number.first) &&
                      absl::SimpleAtoi(parts.second, &number.second);
  if (parsed && number >= kFirstSafe) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      "this server was built with gRPC ", version, ", which anyone who reaches ", config.listen,
      " can crash or stall without a key; use the image or the Debian package, build with gRPC ",
      kFirstSafe.first, ".", kFirstSafe.second, " or later, or pass --allow-old-grpc"));
}

struct GrpcListener::State {
  explicit State(const GrpcConfig& chosen) : config(chosen), connections(LimitsOf(chosen)) {}

  // gRPC 1.51 stops accepting for good once descriptors run out, and no version closes idle
  // connections to make room. So this loop accepts for it.
  void Accept() {
    std::vector<pollfd> set = sockets->PollSet();
    while (true) {
      poll(set.data(), set.size(), -1);
      for (const pollfd& socket : set) {
        if ((socket.revents & POLLHUP) != 0) return;
        if (socket.revents != 0) AcceptFrom(socket.fd);
      }
    }
  }

  void AcceptFrom(int socket) {
    if (!connections.MakeRoom()) {
      log.Warn("idle connections are being closed",
               absl::StrCat("the server has its limit of ", config.max_connections));
      return std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    Descriptor connection = ListeningSockets::Accept(socket);
    if (!connection.valid() || PeerOf(connection).empty()) return;
    connections.Add(connection);
    grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters parameters;
    parameters.listener_fd = socket;
    parameters.fd = connection.Release();
    acceptor->HandleNewConnection(&parameters);
  }

  const GrpcConfig config;
  std::optional<Certificate> certificate;
  LimitedLog log;
  Connections connections;
  std::vector<Method> health;
  Routes routes;
  std::vector<std::unique_ptr<grpc::Service>> services;
  std::optional<SubscriptionService> subscriptions;
  std::optional<ListeningSockets> sockets;
  std::unique_ptr<grpc::experimental::ExternalConnectionAcceptor> acceptor;
  std::unique_ptr<grpc::Server> server;
  std::thread accepting;
  std::chrono::seconds grace{1};
};

absl::StatusOr<std::unique_ptr<GrpcListener>> GrpcListener::Create(const GrpcConfig& config) {
  transport::KeepGrpcStarted();
  WK_RETURN_IF_ERROR(RequireSafeGrpc(config, grpc::Version()));
  if (config.tls_cert_file.empty() != config.tls_key_file.empty()) {
    return absl::InvalidArgumentError("--tls-cert and --tls-key go together");
  }
  auto listener = absl::WrapUnique(new GrpcListener(std::make_unique<State>(config)));
  if (!config.tls_cert_file.empty()) {
    listener->state_->certificate.emplace(config.tls_cert_file, config.tls_key_file);
  }
  WK_RETURN_IF_ERROR(listener->ReloadCertificate());
  return listener;
}

GrpcListener::GrpcListener(std::unique_ptr<State> state) : state_(std::move(state)) {}

GrpcListener::~GrpcListener() {
  if (!state_->server) return;
  state_->sockets->Shut();
  state_->accepting.join();
  state_->server->Shutdown(std::chrono::system_clock::now() + state_->grace);
  state_->subscriptions->Stop();
}

absl::StatusOr<int> GrpcListener::Start(Guard& guard) {
  State& state = *state_;
  WK_ASSIGN_OR_RETURN(state.sockets, ListeningSockets::Open(state.config.listen));
  state.health = HealthMethods(guard);
  for (const Method& method : Methods()) {
    state.routes[absl::StrCat("/", kServiceName, "/", method.name)] = &method;
  }
  if (state.config.node) {
    state.routes[absl::StrCat("/", kNodeServiceName, "/", NodeMethod().name)] = &NodeMethod();
  }
  for (const Method& method : state.health) {
    state.routes[absl::StrCat("/", kHealthServiceName, "/", method.name)] = &method;
  }
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  Configure(state.config, builder);
  LimitReflection(state.connections, builder);
  state.services = MakeServices(state.routes, guard, state.connections);
  for (const auto& service : state.services) builder.RegisterService(service.get());
  state.subscriptions.emplace(state.routes, guard, state.connections, builder);
  state.acceptor = builder.experimental().AddExternalConnectionAcceptor(
      grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD,
      state.certificate ? state.certificate->Credentials() : grpc::InsecureServerCredentials());
  state.server = builder.BuildAndStart();
  if (!state.server) {
    return absl::FailedPreconditionError(
        "gRPC cannot start; with TLS, it may find the certificate's key too weak");
  }
  state.subscriptions->Start();
  state.accepting = std::thread([&state] { state.Accept(); });
  return state.sockets->port();
}

absl::Status GrpcListener::ReloadCertificate() {
  return state_->certificate ? state_->certificate->Load() : absl::OkStatus();
}

void GrpcListener::set_grace(std::chrono::seconds grace) { state_->grace = grace; }

size_t GrpcListener::connections() const { return state_->connections.size(); }

int64_t GrpcListener::evicted_connections() const { return state_->connections.evicted(); }

}  // namespace warpkin::server
