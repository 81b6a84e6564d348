#pragma once

#include <functional>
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

  // Until this call nothing is recorded. Make it once at most, before all of the following.
  void Start();

  // Adds a metric that is read for each page. Call these before the first Page.
  using Reading = std::function<double()>;
  void AddGauge(const char* name, const char* help, Reading read);
  void AddCounter(const char* name, const char* help, Reading read);

  // All metrics in Prometheus's text format.
  std::string Page() const;

  void RecordCall(const char* method, absl::StatusCode code, double seconds);

 private:
  struct State;
  db::Catalog& catalog_;
  std::unique_ptr<State> state_;
};

}  // namespace warpkin::server
