#include "server/server.h"

#include <spdlog/spdlog.h>

#include <chrono>
#include <thread>

#include "absl/memory/memory.h"
#include "common/status_macros.h"
#include "proto/transport.h"
#include "server/api/guard.h"
#include "server/cluster_node.h"
#include "server/db/catalog.h"
#include "server/db/start_node.h"
#include "server/grpc/listener.h"
#include "server/http/listener.h"
#include "server/store/postgres/postgres_store.h"
#include "server/store/sqlite/sqlite_store.h"

namespace warpkin::server {
namespace {

absl::StatusOr<std::unique_ptr<Store>> OpenStore(const Config& config) {
  if (!config.store.empty()) return OpenPostgresStore(config.store);
  if (config.data_dir.starts_with("postgresql://") || config.data_dir.starts_with("postgres://")) {
    return absl::InvalidArgumentError("--data-dir takes a folder; give a database as --store");
  }
  return OpenSqliteStore(config.data_dir);
}

CallLimits LimitsOf(const Config& config) {
  return {.max_calls = config.max_calls,
          .max_streams = config.max_streams,
          .max_watches = config.max_watches,
          .slow_call = std::chrono::milliseconds(config.slow_call_ms)};
}

// The address that decides whether there must be a key: one beyond loopback, if there is any.
absl::StatusOr<std::string> MostExposed(const Config& config) {
  WK_RETURN_IF_ERROR(transport::Address::Parse(config.listen).status());
  if (config.http_listen.empty()) return config.listen;
  WK_ASSIGN_OR_RETURN(const auto http, transport::Address::Parse(config.http_listen));
  return http.IsLoopback() ? config.listen : config.http_listen;
}

HttpConfig HttpConfigOf(const Config& config) {
  return {.listen = config.http_listen,
          .tls_cert_file = config.tls_cert_file,
          .tls_key_file = config.tls_key_file,
          .hosts = config.http_hosts,
          .keyless = config.api_key.empty() && config.read_key.empty() &&
                     config.api_key_file.empty() && config.read_key_file.empty(),
          .max_connections = config.max_connections,
          .calls = LimitsOf(config),
          .memory_budget = config.memory_budget,
          .api = true};
}

void AddTransportMetrics(const OpenCalls& calls, const GrpcListener& listener, Metrics& metrics) {
  metrics.AddGauge("warpkin_connections", "Open connections",
                   [&] { return static_cast<double>(listener.connections()); });
  metrics.AddCounter("warpkin_evicted_connections_total", "Connections closed to make room",
                     [&] { return static_cast<double>(listener.evicted_connections()); });
  metrics.AddGauge("warpkin_working_calls", "Calls that have a slot",
                   [&] { return calls.counts().at_work; });
  metrics.AddGauge("warpkin_waiting_calls", "Calls that wait, each on a thread",
                   [&] { return calls.counts().waiting; });
  metrics.AddGauge("warpkin_subscriptions", "Open watches, of patterns or of health",
                   [&] { return calls.counts().subscriptions; });
  metrics.AddCounter("warpkin_evicted_calls_total", "Calls ended for their place or memory",
                     [&] { return static_cast<double>(calls.counts().evicted); });
}

void AddHttpMetrics(const HttpListener& listener, Metrics& metrics) {
  metrics.AddGauge("warpkin_http_connections", "Open HTTP connections",
                   [&] { return static_cast<double>(listener.connections()); });
  metrics.AddCounter("warpkin_evicted_http_connections_total",
                     "HTTP connections closed to make room",
                     [&] { return static_cast<double>(listener.evicted_connections()); });
}

}  // namespace

// The layers from the store up. Each uses only those before it.
struct Server::State {
  State(const Config& config, const Keys& keys, std::unique_ptr<Store> store)
      : drop_damaged(config.drop_damaged),
        drain_time(config.drain_seconds),
        catalog(std::move(store), config.threads, config.memory_budget),
        metrics(catalog),
        guard(keys, LimitsOf(config), catalog, metrics) {}

  // All listeners have their time of grace at once.
  ~State() {
    if (http) http->Stop(grace);
    if (listener) listener->set_grace(grace);
  }

  absl::Status ListenForHttp(const Config& config) {
    constexpr int kMetricsConnections = 16;
    const auto page = [this] { return metrics.Page(); };
    if (!config.metrics_listen.empty()) {
      metrics.Start();
      AddTransportMetrics(guard.open_calls(), *listener, metrics);
    }
    if (!config.http_listen.empty()) {
      HttpConfig chosen = HttpConfigOf(config);
      const bool shared = config.http_listen == config.metrics_listen;
      if (shared) chosen.metrics = page;
      WK_ASSIGN_OR_RETURN(http, HttpListener::Create(chosen, guard));
      if (!config.metrics_listen.empty()) AddHttpMetrics(*http, metrics);
      if (shared) metrics_port = http->port();
      http->Start();
    }
    if (config.metrics_listen.empty() || metrics_port != 0) return absl::OkStatus();
    WK_ASSIGN_OR_RETURN(metrics_listener,
                        HttpListener::Create({.listen = config.metrics_listen,
                                              .hosts = config.http_hosts,
                                              .max_connections = kMetricsConnections,
                                              .metrics = page},
                                             guard));
    metrics_port = metrics_listener->port();
    metrics_listener->Start();
    return absl::OkStatus();
  }

  const bool drop_damaged;
  const std::chrono::duration<double> drain_time;
  db::Catalog catalog;
  std::unique_ptr<db::Node> node;        // Null unless the store is shared.
  std::unique_ptr<ClusterNode> cluster;  // Likewise.
  Metrics metrics;
  Guard guard;
  std::unique_ptr<HttpListener> http;  // Null without HTTP.
  std::unique_ptr<GrpcListener> listener;
  std::unique_ptr<HttpListener> metrics_listener;  // Null unless they have a port of their own.
  int port = 0;
  int metrics_port = 0;
  std::chrono::seconds grace{1};
};

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const Config& config) {
  // Bad flags are refused before the data folder is touched.
  WK_ASSIGN_OR_RETURN(const std::string exposed, MostExposed(config));
  WK_ASSIGN_OR_RETURN(const auto address, transport::Address::Parse(exposed));
  WK_ASSIGN_OR_RETURN(const Keys keys, Keys::From({.listen = exposed,
                                                   .api_key = config.api_key,
                                                   .read_key = config.read_key,
                                                   .api_key_file = config.api_key_file,
                                                   .read_key_file = config.read_key_file,
                                                   .allow_no_key = config.allow_no_key}));
  WK_ASSIGN_OR_RETURN(auto listener,
                      GrpcListener::Create({.listen = config.listen,
                                            .tls_cert_file = config.tls_cert_file,
                                            .tls_key_file = config.tls_key_file,
                                            .allow_old_grpc = config.allow_old_grpc,
                                            .max_connections = config.max_connections,
                                            .calls = LimitsOf(config),
                                            .threads = config.threads,
                                            .memory_budget = config.memory_budget,
                                            .node = !config.store.empty()}));
  WK_ASSIGN_OR_RETURN(const ShardNumber shard,
                      config.shard.empty() ? ShardNumber() : ShardNumber::Parse(config.shard));
  WK_ASSIGN_OR_RETURN(std::unique_ptr<Store> store, OpenStore(config));
  auto state = std::make_unique<State>(config, keys, std::move(store));
  if (auto* shared = dynamic_cast<SharedStore*>(&state->catalog.store())) {
    state->node = db::StartNode(state->catalog, *shared, shard);
    WK_ASSIGN_OR_RETURN(state->cluster, ClusterNode::Create(config, state->catalog));
  }
  state->listener = std::move(listener);
  WK_RETURN_IF_ERROR(state->ListenForHttp(config));
  WK_ASSIGN_OR_RETURN(state->port, state->listener->Start(state->guard));
  if (state->cluster) state->cluster->Join(state->port);
  if (config.tls_cert_file.empty() && !address.IsLoopback()) {
    spdlog::warn("without TLS, keys and data cross the network in clear text");
  }
  return absl::WrapUnique(new Server(std::move(state)));
}

Server::Server(std::unique_ptr<State> state) : state_(std::move(state)) {}

Server::~Server() { state_->guard.Stop(); }

absl::Status Server::Load(const core::Interruption& interruption) {
  db::Catalog& catalog = state_->catalog;
  if (state_->drop_damaged) {
    WK_ASSIGN_OR_RETURN(const auto dropped, catalog.store().DropDamaged());
    for (const std::string& line : dropped) spdlog::warn("dropped as damaged: {}", line);
  }
  WK_RETURN_IF_ERROR(catalog.Load(interruption));
  if (catalog.budget().Used() > catalog.budget().limit()) {
    spdlog::warn("the data takes {} MiB, more than the memory budget: writes will be refused",
                 catalog.budget().Used() >> 20);
  }
  state_->guard.set_serving(true);
  return absl::OkStatus();
}

void Server::Reload() {
  const absl::StatusOr<size_t> keys = state_->guard.ReloadKeys();
  if (!keys.ok()) spdlog::error("kept the old keys: {}", std::string(keys.status().message()));
  absl::Status certificate = state_->listener->ReloadCertificate();
  if (certificate.ok() && state_->http) certificate = state_->http->ReloadCertificate();
  if (!certificate.ok()) {
    spdlog::error("kept the old certificate: {}", std::string(certificate.message()));
  }
  if (keys.ok() && certificate.ok()) spdlog::info("reloaded; the number of keys is {}", *keys);
}

void Server::Drain() {
  using std::chrono_literals::operator""ms;
  if (!state_->node) return;
  state_->guard.Drain();
  state_->node->Leave();
  std::this_thread::sleep_for(state_->drain_time);
  // Once gRPC has told its clients to go away, it cancels the calls that still arrive. A client
  // that is waiting for a reply at that moment is told first, and makes its next call elsewhere.
  state_->guard.PauseCalls(400ms);
  std::this_thread::sleep_for(200ms);
  state_->grace = std::chrono::seconds(20);
}

int Server::port() const { return state_->port; }

int Server::http_port() const { return state_->http ? state_->http->port() : 0; }

int Server::metrics_port() const { return state_->metrics_port; }

}  // namespace warpkin::server
