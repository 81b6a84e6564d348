#pragma once

#include <atomic>
#include <chrono>

#include "server/api/access.h"
#include "server/api/methods.h"
#include "server/api/metrics.h"
#include "server/api/transport.h"

namespace warpkin::server {

struct CallLimits {
  int max_calls = 0;                       // Under way at once.
  std::chrono::milliseconds slow_call{0};  // A call that takes this long is logged.
};

// The one way in, for every transport. For each call it checks the key before a request is read,
// admits or refuses, counts and logs. Thread-safe.
class Guard {
 public:
  Guard(const Keys& keys, const CallLimits& limits, db::Catalog& catalog, Metrics& metrics)
      : keys_(keys), limits_(limits), catalog_(catalog), metrics_(metrics) {}

  // While it is not serving, as at first, every call is UNAVAILABLE.
  bool serving() const { return serving_; }
  void set_serving(bool serving) { serving_ = serving; }

  // Serves one call from start to end, on the calling thread.
  absl::Status Serve(const Method& method, Transport& transport);

 private:
  absl::Status AdmitAndRun(const Method& method, Transport& transport);
  absl::Status Run(const Method& method, Access access, Transport& transport);

  const Keys keys_;
  const CallLimits limits_;
  db::Catalog& catalog_;
  Metrics& metrics_;
  std::atomic<bool> serving_ = false;
  std::atomic<int> calls_ = 0;
};

}  // namespace warpkin::server
