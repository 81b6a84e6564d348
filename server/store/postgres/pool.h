#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <future>
#include <memory>
#include <string>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "core/base/mutex.h"
#include "server/store/postgres/connection.h"

namespace warpkin::server::postgres {

// Lends sessions, and opens them as they are needed: one at a time, and after a failure ever more
// slowly, up to about one attempt a second. Thread-safe; it must outlive its leases.
class Pool {
 public:
  struct GiveBack {
    void operator()(Connection* connection) const { pool->Return(connection); }
    Pool* pool;
  };
  // Its end rolls back whatever has not been committed.
  using Lease = std::unique_ptr<Connection, GiveBack>;

  // `patience` is how long the database may be silent in a statement.
  Pool(Address address, std::string name, size_t most, std::chrono::seconds patience);

  // Waits for a free session, or for the next attempt to open one. UNAVAILABLE if that fails.
  absl::StatusOr<Lease> Take(const core::Interruption& interruption);

  // Closes all idle sessions but one.
  void Shrink();

  // Ends the sessions with a server that another has replaced. It may only be frozen, and would
  // then keep them waiting, or later answer with what is out of date.
  void Abandon(int64_t server) { abandoned_ = server; }

 private:
  void Return(Connection* connection);
  void Open();

  const Address address_;
  const std::string name_;
  const size_t most_;
  const std::chrono::seconds patience_;

  std::atomic<int64_t> abandoned_ = 0;
  core::Mutex mutex_;
  core::CondVar changed_;
  std::vector<std::unique_ptr<Connection>> idle_ ABSL_GUARDED_BY(mutex_);
  size_t lent_ ABSL_GUARDED_BY(mutex_) = 0;
  bool opening_ ABSL_GUARDED_BY(mutex_) = false;
  int64_t failures_ ABSL_GUARDED_BY(mutex_) = 0;
  absl::Status last_failure_ ABSL_GUARDED_BY(mutex_);
  std::chrono::milliseconds pause_ ABSL_GUARDED_BY(mutex_){0};
  std::chrono::steady_clock::time_point next_attempt_ ABSL_GUARDED_BY(mutex_);
  std::future<void> attempt_ ABSL_GUARDED_BY(mutex_);  // Last, so that it ends first.
};

}  // namespace warpkin::server::postgres
