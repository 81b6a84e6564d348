#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/db/context.h"

namespace warpkin::server {

// The Prometheus metrics of calls, and of a catalog and its commits. The catalog must outlive them.
// Thread-safe.
class Metrics {
 public:
  explicit Metrics(db::Catalog& catalog);
  ~Metrics();

  // Serves /metrics over HTTP at HOST:PORT until destroyed, and returns the port. Until then
  // nothing is recorded. Call it once at most, before any RecordCall.
  absl::StatusOr<int> Serve(const std::string& address);

  void RecordCall(const char* method, absl::StatusCode code, double seconds);

 private:
  struct State;
  db::Catalog& catalog_;
  std::unique_ptr<State> state_;
};

}  // namespace warpkin::server
