#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "absl/base/thread_annotations.h"
#include "core/base/mutex.h"
#include "server/db/commit_listeners.h"

namespace warpkin::server::db {

// Sums over the watches of this process.
struct WatchTotals {
  size_t open = 0;
  int64_t backlog = 0;   // Points that the open ones have yet to compare.
  uint64_t matches = 0;  // This and the next are since the server started.
  uint64_t skipped = 0;  // Starts that expired before a watch reached them.
};

// The open watches. It wakes each when its collection changes. Thread-safe.
class Watches {
 private:
  struct Open {
    std::function<void()> wake;
    int64_t backlog = 0;
    bool wants_reminder = false;
  };
  using ByCollection = std::multimap<std::string, Open, std::less<>>;

 public:
  // One watch's place among `watches`, which must outlive it.
  class Member {
   public:
    // `wake` must return at once.
    Member(Watches& watches, const std::string& collection, std::function<void()> wake);
    Member(const Member&) = delete;
    ~Member();

    // Sets the watch's backlog, and adds to the other two totals.
    void Count(int64_t backlog, uint64_t matches, uint64_t skipped);

    // Asks to be woken by the next Remind.
    void WantReminder();

   private:
    Watches& owner_;
    ByCollection::iterator place_;
  };

  explicit Watches(CommitListeners& listeners);

  // Call it about once a second.
  void Remind();

  WatchTotals totals() const;

 private:
  void WakeAllOf(const Commit& commit);

  mutable core::Mutex mutex_;
  ByCollection open_ ABSL_GUARDED_BY(mutex_);
  WatchTotals totals_ ABSL_GUARDED_BY(mutex_);
  CommitListeners::Subscription subscription_;
};

}  // namespace warpkin::server::db
