#include <spdlog/spdlog.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "core/kernel/lanes.h"
#include "proto/transport.h"
#include "server/flags.h"
#include "server/logging.h"
#include "server/machine.h"
#include "server/server.h"

namespace warpkin::server {
namespace {

// The file appears whole, so that whoever waits for it never reads half a number.
absl::Status WritePort(const std::string& path, int port) {
  const std::string draft = path + ".part";
  std::ofstream file(draft);
  file << port << '\n';
  file.close();
  if (!file || std::rename(draft.c_str(), path.c_str()) != 0) {
    return absl::ErrnoToStatus(errno, absl::StrCat("cannot write ", path));
  }
  return absl::OkStatus();
}

absl::Status StopIfSignalled() {
  sigset_t pending;
  sigpending(&pending);
  const bool stop = sigismember(&pending, SIGTERM) == 1 || sigismember(&pending, SIGINT) == 1;
  return stop ? absl::CancelledError("stopped while loading") : absl::OkStatus();
}

int ConnectionLimit(const Flags& flags) {
  const int descriptors = RaiseDescriptorLimit();
  const int listeners = flags.config.http_listen.empty() ? 1 : 2;
  const int most = std::max(1, MostConnections(descriptors) / listeners);
  if (flags.max_connections == 0) {
    return std::min(most, DefaultConnections(flags.config.memory_budget));
  }
  if (flags.max_connections > most) {
    spdlog::warn("the limit of {} open files allows only {} connections", descriptors, most);
  }
  return std::min(most, flags.max_connections);
}

absl::Status Serve(Flags flags) {
  // Threads inherit the mask, so these signals wait for sigwait.
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);  // A file size limit then fails one write, like a full disk.

  Config& config = flags.config;
  // One that an earlier run left would say that this server is ready.
  if (!flags.port_file.empty()) std::remove(flags.port_file.c_str());
  ShareHeaps(config.threads);
  config.max_connections = ConnectionLimit(flags);
  WK_ASSIGN_OR_RETURN(config.api_key, transport::ReadKey("", "WARPKIN_API_KEY"));
  WK_ASSIGN_OR_RETURN(config.read_key, transport::ReadKey("", "WARPKIN_READ_KEY"));
  WK_ASSIGN_OR_RETURN(const std::unique_ptr<Server> server, Server::Start(config));
  spdlog::info("warpkin-server {} is loading {}", WARPKIN_VERSION,
               config.store.empty() ? config.data_dir : "its shard from PostgreSQL");
  if (server->metrics_port() != 0) spdlog::info("metrics are on port {}", server->metrics_port());
  if (server->http_port() != 0) {
    spdlog::info("HTTP is at {}://{}:{}", config.tls_cert_file.empty() ? "http" : "https",
                 config.http_listen.substr(0, config.http_listen.rfind(':')), server->http_port());
  }
  WK_RETURN_IF_ERROR(server->Load(StopIfSignalled));
  if (!flags.port_file.empty()) WK_RETURN_IF_ERROR(WritePort(flags.port_file, server->port()));
  spdlog::info("serving on {}:{} with {} threads, {} and a memory budget of {} MiB",
               config.listen.substr(0, config.listen.rfind(':')), server->port(), config.threads,
               core::VectorTarget(), config.memory_budget >> 20);
  int signal = 0;
  while (sigwait(&signals, &signal) == 0 && signal == SIGHUP) server->Reload();
  spdlog::info("stopping");
  if (signal == SIGTERM) server->Drain();
  return absl::OkStatus();
}

}  // namespace
}  // namespace warpkin::server

int main(int argc, char** argv) {
  namespace server = warpkin::server;
  const auto parsed = server::ParseFlags(argc, argv);
  if (const int* exit_code = std::get_if<int>(&parsed)) return *exit_code;
  const auto& flags = std::get<server::Flags>(parsed);
  server::SetUpLogging(flags.log_level, flags.log_json);
  warpkin::transport::TurnOffDeadlockDetection();
  const absl::Status status = server::Serve(flags);
  if (status.ok() || absl::IsCancelled(status)) return EXIT_SUCCESS;
  spdlog::error("{}", std::string(status.message()));
  return EXIT_FAILURE;
}
