#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <list>
#include <string>
#include <thread>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/container/flat_hash_map.h"
#include "core/base/mutex.h"
#include "server/api/access.h"
#include "server/api/holders.h"
#include "server/api/methods.h"
#include "server/api/transport.h"
#include "server/db/context.h"

namespace warpkin::server {

// docs/limits.md explains the first three.
struct CallLimits {
  int max_calls = 0;                       // At work at once.
  int max_streams = 1'024;                 // Calls that wait, each on a thread.
  int max_watches = 2'048;                 // Subscriptions.
  std::chrono::milliseconds slow_call{0};  // A call that takes this long is logged.
};

// The table of all calls that have begun and not ended. It gives call slots to those that work, and
// ends those that wait for their callers when their place or their memory is needed. Thread-safe.
class OpenCalls {
 public:
  using Clock = std::chrono::steady_clock;

  enum class State : uint8_t { kWaitsForCaller, kWaitsForSlot, kAtWork };

  // The table's record of one call. Between Add and Remove, only the table touches it.
  struct Entry {
    Transport* transport = nullptr;
    const Method* method = nullptr;
    GrantPtr grant;  // Null without a key.
    Caller caller{};
    bool subscription = false;

    State state = State::kWaitsForCaller;
    Clock::time_point since;                 // When it began to wait, or was aborted.
    const db::Holdings* holdings = nullptr;  // Null unless its handler is running.
    size_t reply_bytes = 0;                  // The memory of the reply that it waits to send.
    size_t pinned_bytes = 0;
    absl::Status aborted;
    core::CondVar turn;
    std::list<Entry*>::iterator place;
  };

  struct Counts {
    int at_work = 0;
    int waiting = 0;
    int subscriptions = 0;
    int64_t evicted = 0;  // Since the start.
  };

  OpenCalls(const CallLimits& limits, db::Catalog& catalog);
  ~OpenCalls();

  // Enters a call as waiting for its caller. Remove must follow, even if this refuses the call.
  absl::Status Add(Entry& entry);
  void Remove(Entry& entry);

  // Gives up the call's slot until EndWait.
  void BeginWait(Entry& entry, size_t reply_bytes);

  // Takes a slot if the call needs one, or returns why the call was aborted. If there is no slot,
  // it waits for one if `patient`, and is RESOURCE_EXHAUSTED otherwise.
  absl::Status EndWait(Entry& entry, bool patient);

  void SetHoldings(Entry& entry, const db::Holdings* holdings);

  // Whether a reply that the budget has no room for may be sent all the same. Replies always have
  // some room, so that a server with too much data can still be read and backed up.
  bool AllowsReply(size_t bytes);

  // Why the table ended the call, or OK.
  absl::Status Aborted(const Entry& entry) const;

  Counts counts() const;
  db::MemoryBudget& budget() const;

 private:
  // A call that has waited this long counts as stalled.
  static constexpr std::chrono::milliseconds kStall{250};

  bool HasSlotFor(const Entry& entry) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void TakeSlot(Entry& entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void StopWork(Entry& entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status Busy() const;

  absl::Status LimitSubscriptions(Entry& entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status LimitMethod(const Entry& entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void LimitWaiting() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  // The calls that wait and have not been aborted, the longest waiting first.
  std::vector<Entry*> Waiting() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Abort(Entry& entry, absl::Status status) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Evict(Entry& entry, const std::string& reason) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  int& CountOf(const Entry& entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  // Aborts waiting calls whose keys no longer hold, and disconnects aborted ones that linger.
  void EndOverdue() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  // Ten times a second, ends what should end and counts what waiting calls pin.
  void Patrol();

  // These are in idle_memory.cc.
  void CountPinned();
  void Reclaim(db::MemoryBudget::Attempt attempt);
  bool EvictFor(const db::MemoryBudget::Shortage& shortage, bool may_wait)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const CallLimits limits_;
  db::Catalog& catalog_;

  mutable core::Mutex mutex_;
  std::list<Entry*> entries_ ABSL_GUARDED_BY(mutex_);  // In order of arrival.
  std::list<Entry*> slot_queue_ ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_map<size_t, int> slots_by_holder_ ABSL_GUARDED_BY(mutex_);
  int slots_ ABSL_GUARDED_BY(mutex_) = 0;
  int threads_ ABSL_GUARDED_BY(mutex_) = 0;  // Like the next, it leaves out aborted calls.
  int subscriptions_ ABSL_GUARDED_BY(mutex_) = 0;
  int reclaiming_ ABSL_GUARDED_BY(mutex_) = 0;  // Calls that wait for memory to come free.
  int64_t evicted_ ABSL_GUARDED_BY(mutex_) = 0;
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  core::CondVar stop_;
  core::CondVar aborted_call_ended_;

  core::Mutex pinned_mutex_;  // Taken before mutex_.
  db::MemoryBudget::Share pinned_ ABSL_GUARDED_BY(pinned_mutex_);
  std::thread patrol_;
};

}  // namespace warpkin::server
