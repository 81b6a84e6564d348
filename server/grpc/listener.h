#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/api/guard.h"

namespace warpkin::server {

struct GrpcConfig {
  std::string listen;
  std::string tls_cert_file;  // Both or neither.
  std::string tls_key_file;
  int threads = 1;  // These two size gRPC's own threads and buffers.
  size_t memory_budget = 0;
};

// Serves the API, health and reflection over gRPC. Destroying it gives calls a moment to end,
// cancels the rest, and waits.
class GrpcListener {
 public:
  // Reads the TLS files, but does not listen yet.
  static absl::StatusOr<std::unique_ptr<GrpcListener>> Create(const GrpcConfig& config);

  ~GrpcListener();

  // Listens, and returns the port. `guard` must outlive the listener.
  absl::StatusOr<int> Start(Guard& guard);

 private:
  struct State;
  explicit GrpcListener(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace warpkin::server
