#pragma once

#include <grpcpp/server_context.h>
#include <grpcpp/support/status.h>

#include <atomic>
#include <chrono>

#include "absl/functional/function_ref.h"
#include "server/api/access.h"
#include "server/api/call.h"
#include "server/api/metrics.h"
#include "server/config.h"

namespace warpkin::server {

// The one way in. For every call it checks the key, admits or refuses, watches the deadline, counts
// and logs. Thread-safe.
class Guard {
 public:
  using Handler = absl::FunctionRef<absl::Status(Call&)>;

  // While `serving` is false, every call is UNAVAILABLE.
  Guard(const Config& config, const Keys& keys, const std::atomic<bool>& serving, Catalog& catalog,
        Metrics& metrics);

  grpc::Status Run(const char* method, Access needed, grpc::ServerContext& context,
                   Handler handler);

 private:
  absl::Status Admit(const char* method, Access needed, grpc::ServerContext& context,
                     Handler handler);

  const Keys keys_;
  const int max_calls_;
  const std::chrono::milliseconds slow_call_;
  const std::atomic<bool>& serving_;
  Catalog& catalog_;
  Metrics& metrics_;
  std::atomic<int> calls_ = 0;
};

}  // namespace warpkin::server
