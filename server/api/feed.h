#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <set>
#include <thread>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "core/base/mutex.h"

namespace warpkin::server {

class Feeds;

// Decides when a subscription takes its next step: once it has been woken and its transport has
// nothing under way. Thread-safe.
class Feed : public std::enable_shared_from_this<Feed> {
 public:
  // The work of a feed. One thread at a time uses it.
  class Steps {
   public:
    virtual ~Steps() = default;

    // Returns whether it has written a reply. An error ends the feed.
    virtual absl::StatusOr<bool> Take(Feed& feed) = 0;
  };

  // Gets the error that ended the feed, after its steps have been destroyed.
  using Finish = std::function<void(const absl::Status&)>;

  // Use Feeds::Add.
  Feed(Feeds& feeds, std::unique_ptr<Steps> steps, Finish finish);

  // The transport has received the request or sent a reply, or has failed to.
  void Resume();

  // There may be something to do. After the feed's end it does nothing.
  void Wake();

 private:
  friend class Feeds;

  void Run();
  void QueueIfDue() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Feeds& feeds_;
  std::unique_ptr<Steps> steps_;
  const Finish finish_;

  core::Mutex mutex_;
  int under_way_ ABSL_GUARDED_BY(mutex_) = 1;  // At first, the request.
  bool woken_ ABSL_GUARDED_BY(mutex_) = true;
  bool taken_ ABSL_GUARDED_BY(mutex_) = false;  // Queued, running or ended.
};

// The threads on which all feeds take their steps, in turn. Every feed must end before this does.
// Thread-safe.
class Feeds {
 public:
  explicit Feeds(int threads);
  ~Feeds();

  // The feed takes its first step after its first Resume.
  std::shared_ptr<Feed> Add(std::unique_ptr<Feed::Steps> steps, Feed::Finish finish);

  void WakeAll();

 private:
  friend class Feed;

  void Queue(std::shared_ptr<Feed> feed);
  void Forget(const std::shared_ptr<Feed>& feed);
  std::shared_ptr<Feed> AwaitNext();  // Null at the end.

  core::Mutex mutex_;
  core::CondVar queued_;
  std::set<std::shared_ptr<Feed>> all_ ABSL_GUARDED_BY(mutex_);
  std::deque<std::shared_ptr<Feed>> queue_ ABSL_GUARDED_BY(mutex_);
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::vector<std::jthread> threads_;
};

}  // namespace warpkin::server
