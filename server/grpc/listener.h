#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/api/guard.h"

namespace warpkin::server {

struct GrpcConfig {
  std::string listen;
  std::string tls_cert_file;  // Both or neither.
  std::string tls_key_file;
  bool allow_old_grpc = false;
  int max_connections = 1;
  CallLimits calls;  // These three size gRPC's own threads and buffers.
  int threads = 1;
  size_t memory_budget = 0;
  bool node = false;  // Whether to serve the other nodes of a cluster too.
};

// Refuses to face a network with a `version` of gRPC that has known remote faults, unless allowed.
absl::Status RequireSafeGrpc(const GrpcConfig& config, const std::string& version);

// Serves the API, health and reflection over gRPC. Destroying it gives calls a moment to end,
// cancels the rest, and waits.
class GrpcListener {
 public:
  // Reads the TLS files, but does not listen yet.
  static absl::StatusOr<std::unique_ptr<GrpcListener>> Create(const GrpcConfig& config);

  ~GrpcListener();

  // Listens, and returns the port. `guard` must outlive the listener.
  absl::StatusOr<int> Start(Guard& guard);

  // Reads the TLS files again, for new connections. An error changes nothing.
  absl::Status ReloadCertificate();

  // How long calls get to end when it is destroyed. The default is a second.
  void set_grace(std::chrono::seconds grace);

  size_t connections() const;
  int64_t evicted_connections() const;

 private:
  struct State;
  explicit GrpcListener(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace warpkin::server
