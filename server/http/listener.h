#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/api/guard.h"

namespace warpkin::server {

struct HttpConfig {
  std::string listen;
  std::string tls_cert_file;  // Both or neither.
  std::string tls_key_file;
  std::vector<std::string> hosts;  // Further names under which browsers reach it.
  bool keyless = false;            // Whether anyone who reaches it may make calls.
  int max_connections = 1;
  CallLimits calls;
  size_t memory_budget = 0;
  bool api = false;                      // Whether to serve the API and the console.
  std::function<std::string()> metrics;  // The page /metrics, if there is to be one.
};

// Serves the API, its pages and the metrics over HTTP. Destroying it cancels the calls that outlast
// the grace given to Stop, and waits.
class HttpListener {
 public:
  // Opens the port, but takes no connection until Start. `guard` must outlive the listener.
  static absl::StatusOr<std::unique_ptr<HttpListener>> Create(const HttpConfig& config,
                                                              Guard& guard);
  ~HttpListener();

  void Start();

  // Takes no more requests, and returns at once.
  void Stop(std::chrono::seconds grace);

  // Reads the TLS files again, for new connections. An error changes nothing.
  absl::Status ReloadCertificate();

  int port() const;
  size_t connections() const;
  int64_t evicted_connections() const;

 private:
  struct State;
  explicit HttpListener(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace warpkin::server
