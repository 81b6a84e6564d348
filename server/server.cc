#include "server/server.h"

#include <spdlog/spdlog.h>

#include "absl/memory/memory.h"
#include "common/status_macros.h"
#include "proto/transport.h"
#include "server/api/guard.h"
#include "server/db/catalog.h"
#include "server/db/start_node.h"
#include "server/grpc/listener.h"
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

}  // namespace

// The layers from the store up. Each uses only those before it.
struct Server::State {
  State(const Config& config, const Keys& keys, std::unique_ptr<Store> store)
      : drop_damaged(config.drop_damaged),
        catalog(std::move(store), config.threads, config.memory_budget),
        metrics(catalog),
        guard(keys, {config.max_calls, std::chrono::milliseconds(config.slow_call_ms)}, catalog,
              metrics) {}

  const bool drop_damaged;
  db::Catalog catalog;
  std::unique_ptr<db::Node> node;  // Null unless the store is shared.
  Metrics metrics;
  Guard guard;
  std::unique_ptr<GrpcListener> listener;
  int port = 0;
  int metrics_port = 0;
};

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const Config& config) {
  // Bad flags are refused before the data folder is touched.
  WK_ASSIGN_OR_RETURN(const auto address, transport::Address::Parse(config.listen));
  WK_ASSIGN_OR_RETURN(const Keys keys, Keys::From({.listen = config.listen,
                                                   .api_key = config.api_key,
                                                   .read_key = config.read_key,
                                                   .allow_no_key = config.allow_no_key}));
  WK_ASSIGN_OR_RETURN(auto listener, GrpcListener::Create({.listen = config.listen,
                                                           .tls_cert_file = config.tls_cert_file,
                                                           .tls_key_file = config.tls_key_file,
                                                           .threads = config.threads,
                                                           .memory_budget = config.memory_budget}));
  WK_ASSIGN_OR_RETURN(const ShardNumber shard,
                      config.shard.empty() ? ShardNumber() : ShardNumber::Parse(config.shard));
  WK_ASSIGN_OR_RETURN(std::unique_ptr<Store> store, OpenStore(config));
  auto state = std::make_unique<State>(config, keys, std::move(store));
  if (auto* shared = dynamic_cast<SharedStore*>(&state->catalog.store())) {
    state->node = db::StartNode(state->catalog, *shared, shard);
  }
  if (!config.metrics_listen.empty()) {
    WK_ASSIGN_OR_RETURN(state->metrics_port, state->metrics.Serve(config.metrics_listen));
  }
  state->listener = std::move(listener);
  WK_ASSIGN_OR_RETURN(state->port, state->listener->Start(state->guard));
  if (state->node) {
    const std::string host = config.listen.substr(0, config.listen.rfind(':'));
    state->node->Announce(host + ":" + std::to_string(state->port));
  }
  if (config.tls_cert_file.empty() && !address.IsLoopback()) {
    spdlog::warn("without TLS, keys and data cross the network in clear text");
  }
  return absl::WrapUnique(new Server(std::move(state)));
}

Server::Server(std::unique_ptr<State> state) : state_(std::move(state)) {}

Server::~Server() { state_->guard.set_serving(false); }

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

int Server::port() const { return state_->port; }

int Server::metrics_port() const { return state_->metrics_port; }

}  // namespace warpkin::server
