#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "core/base/scheduler.h"
#include "server/config.h"

namespace warpkin::server {

// A running server. Destroying it gives calls a moment to end, cancels the rest, and waits.
class Server {
 public:
  // Locks the data folder and listens. Health says NOT_SERVING until Load has returned OK.
  static absl::StatusOr<std::unique_ptr<Server>> Start(const Config& config);

  ~Server();

  // Reads the data and opens for calls.
  absl::Status Load(const core::Interruption& interruption = {});

  // Reads the files of keys and of TLS again, and logs the outcome. What it cannot use stays as it
  // was.
  void Reload();

  // For a node that is about to be destroyed: leaves the cluster and reports that it is not ready,
  // but serves until clients and nodes have had time to learn of that. One server returns at once.
  void Drain();

  int port() const;
  int http_port() const;     // 0 without HTTP.
  int metrics_port() const;  // 0 without a metrics endpoint.

 private:
  struct State;
  explicit Server(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace warpkin::server
