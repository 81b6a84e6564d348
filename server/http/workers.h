#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <future>
#include <list>

#include "absl/base/thread_annotations.h"
#include "core/base/mutex.h"

namespace warpkin::server::http {

// Gives each task a thread at once, and keeps idle threads for a while. Destroying it waits for the
// tasks. Thread-safe.
class Workers {
 public:
  explicit Workers(size_t most_threads) : most_threads_(most_threads) {}
  ~Workers();

  // False if there is no thread to be had.
  bool Run(std::function<void()> task);

 private:
  // Empty when the thread should end.
  std::function<void()> AwaitTask();

  const size_t most_threads_;
  core::Mutex mutex_;
  core::CondVar queued_;
  std::deque<std::function<void()>> tasks_ ABSL_GUARDED_BY(mutex_);
  size_t idle_ ABSL_GUARDED_BY(mutex_) = 0;
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::list<std::future<void>> threads_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace warpkin::server::http
