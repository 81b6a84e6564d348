#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <string_view>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "core/base/mutex.h"

namespace warpkin::server::db {

// A change to a collection that is durable and visible. It may hold several callers' writes.
struct Commit {
  std::string_view collection;
  int64_t sequence = 0;  // Above that of every earlier commit to a collection of this name.
  bool dropped = false;  // Otherwise the collection was created or changed.
};

// Those who are told of each commit. Thread-safe.
class CommitListeners {
 public:
  // It runs on the writer's thread before the write returns, so it must be quick, and must neither
  // write nor subscribe. The commits of one collection come in order. No two calls overlap.
  using Listener = std::function<void(const Commit&)>;

  // Keeps a listener among `listeners`, which must outlive it.
  class Subscription {
   public:
    Subscription(CommitListeners& listeners, Listener listener) : owner_(listeners) {
      const core::MutexLock lock(owner_.mutex_);
      place_ = owner_.listeners_.insert(owner_.listeners_.end(), std::move(listener));
    }
    Subscription(const Subscription&) = delete;
    Subscription& operator=(const Subscription&) = delete;

    // Waits for a call of the listener that is under way.
    ~Subscription() {
      const core::MutexLock lock(owner_.mutex_);
      owner_.listeners_.erase(place_);
    }

   private:
    CommitListeners& owner_;
    std::list<Listener>::iterator place_;
  };

  void Tell(const Commit& commit) {
    const core::MutexLock lock(mutex_);
    for (const Listener& listener : listeners_) listener(commit);
  }

 private:
  core::Mutex mutex_;
  std::list<Listener> listeners_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace warpkin::server::db
