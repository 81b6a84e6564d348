#pragma once

#include <grpcpp/server_context.h>
#include <sys/types.h>

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <string>
#include <thread>

#include "absl/base/thread_annotations.h"
#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "core/base/mutex.h"
#include "server/net/descriptor.h"

namespace warpkin::server {

// The connections that gRPC has been handed. It bounds their number, and their backlog: the bytes
// that have arrived and that no call has taken yet. Thread-safe.
//
// gRPC bounds neither. It shows a message only once all of it has arrived, and its own quota acts
// late and ends calls at random. So the backlog is taken from the kernel's count of bytes received.
class Connections {
 public:
  using Clock = std::chrono::steady_clock;

  struct Limits {
    size_t connections = 0;
    size_t backlog_bytes = 0;
    size_t window_bytes = 0;  // What flow control lets arrive for a call that is not reading.
  };

  class Use;

  explicit Connections(const Limits& limits);
  ~Connections();

  // Whether there is room for one more. If not, it closes idle connections, so ask again shortly.
  bool MakeRoom();

  // Records a connection that is about to go to gRPC, which will own it.
  void Add(const Descriptor& socket);

  size_t size();
  int64_t evicted() const { return evicted_; }

 private:
  struct Connection {
    int socket = -1;  // gRPC may have closed it, and the number may be in other use.
    ino_t inode = 0;
    std::string peer;
    std::atomic<Clock::time_point> last_used = Clock::now();
    std::atomic<int64_t> taken_bytes = 0;  // Since the backlog was last measured.

    // The table's mutex guards the rest.
    std::list<Use*> uses;
    bool used = false;
    bool closing = false;
    int64_t received_bytes = 0;
    int64_t backlog_bytes = 0;
  };
  using ConnectionPtr = std::shared_ptr<Connection>;

  static void Shut(const Connection& connection);
  void Forget(const ConnectionPtr& connection) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void ForgetClosed() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void EvictIdle() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  // These are in backlog.cc.
  void WatchBacklog();
  bool AwaitTick();
  void LimitBacklog();
  static void MeasureBacklog(Connection& connection);
  int64_t MostBacklogOf(const Connection& connection) const;
  static bool AbortNewestUse(Connection& connection);

  const Limits limits_;
  std::atomic<int64_t> evicted_ = 0;

  core::Mutex mutex_;
  absl::flat_hash_map<int, ConnectionPtr> by_socket_ ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_map<std::string, ConnectionPtr> by_peer_ ABSL_GUARDED_BY(mutex_);
  Clock::time_point last_eviction_ ABSL_GUARDED_BY(mutex_);
  int uses_ ABSL_GUARDED_BY(mutex_) = 0;
  Clock::time_point last_use_ ABSL_GUARDED_BY(mutex_);
  bool asleep_ ABSL_GUARDED_BY(mutex_) = false;
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  core::CondVar wake_;
  std::thread watcher_;
};

// One call's use of its connection. The call's context must outlive it.
class Connections::Use {
 public:
  enum class State : uint8_t { kAtWork, kReading, kWaiting, kAborted };

  Use(Connections& table, grpc::ServerContextBase& context);
  Use(const Use&) = delete;
  ~Use();

  // As gRPC spells it.
  const std::string& peer() const { return peer_; }

  // Says what the call does from now on. An error if it has been ended for its backlog, which
  // never happens at work.
  absl::Status Become(State state);

  // The call has dealt with a message of that size.
  void Took(size_t bytes);
  void Sent(size_t bytes);

  // The call has taken all that its caller sent.
  void set_drained() { drained_ = true; }

  // As in Transport.
  void Abort(const absl::Status& status);
  void Disconnect();

 private:
  friend class Connections;

  Connections& table_;
  grpc_call* const call_;
  const std::string peer_;
  ConnectionPtr connection_;  // Null if it has closed.
  std::list<Use*>::iterator place_;
  std::atomic<State> state_ = State::kWaiting;
  bool drained_ = false;
};

}  // namespace warpkin::server
