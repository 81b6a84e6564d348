#pragma once

#include <memory>
#include <string>

#include "absl/status/status.h"
#include "server/db/catalog.h"

namespace warpkin::server {

// The Prometheus metrics of calls and of a catalog, which must outlive them. Thread-safe.
class Metrics {
 public:
  explicit Metrics(Catalog& catalog);
  ~Metrics();

  // Serves /metrics over HTTP at HOST:PORT until destroyed, and returns the port. Until then
  // nothing is recorded. Call it once at most, before any Record.
  absl::StatusOr<int> Serve(const std::string& address);

  void Record(const char* method, absl::StatusCode code, double seconds);

 private:
  struct State;
  Catalog& catalog_;
  std::unique_ptr<State> state_;
};

}  // namespace warpkin::server
