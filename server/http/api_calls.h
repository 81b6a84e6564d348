#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "server/api/guard.h"
#include "server/http/connection.h"
#include "server/http/workers.h"

namespace warpkin::server::http {

class ApiCall;

// Starts the calls of one listener, and bounds their time and their backlog: the bytes that have
// arrived and that no handler has taken yet. Only the loop's thread may use it.
class ApiCalls {
 public:
  ApiCalls(Guard& guard, EventLoop& loop, size_t most_threads, size_t most_backlog_bytes);

  // Starts the call that a request below /v1/ asks for, or says why not.
  absl::StatusOr<std::shared_ptr<Receiver>> Start(const Request& request, Connection& connection);

  void CheckTime(Clock::time_point now);

  // The calls that a connection, a thread or a feed still has.
  std::vector<std::shared_ptr<ApiCall>> Live();

 private:
  void LimitBacklog(size_t arrived_bytes);

  Guard& guard_;
  EventLoop& loop_;
  const size_t most_backlog_bytes_;
  size_t unchecked_bytes_ = 0;
  std::vector<std::weak_ptr<ApiCall>> calls_;
  Workers workers_;
};

}  // namespace warpkin::server::http
