#include "server/http/workers.h"

#include <chrono>
#include <system_error>
#include <utility>

namespace warpkin::server::http {

Workers::~Workers() {
  const core::MutexLock lock(mutex_);
  stopping_ = true;
  queued_.SignalAll();
}

bool Workers::Run(std::function<void()> task) {
  const core::MutexLock lock(mutex_);
  if (idle_ > tasks_.size()) {
    tasks_.push_back(std::move(task));
    queued_.Signal();
    return true;
  }
  threads_.remove_if([](const std::future<void>& thread) {
    return thread.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
  if (threads_.size() >= most_threads_) return false;
  try {
    threads_.push_back(std::async(std::launch::async, [this, first = std::move(task)]() mutable {
      std::exchange(first, nullptr)();
      while (const std::function<void()> next = AwaitTask()) next();
    }));
  } catch (const std::system_error&) {
    return false;
  }
  return true;
}

std::function<void()> Workers::AwaitTask() {
  constexpr std::chrono::seconds kIdleTime{10};
  const core::MutexLock lock(mutex_);
  const auto end = std::chrono::steady_clock::now() + kIdleTime;
  ++idle_;
  while (tasks_.empty() && !stopping_ && std::chrono::steady_clock::now() < end) {
    queued_.WaitFor(mutex_, kIdleTime);
  }
  --idle_;
  if (tasks_.empty()) return nullptr;
  std::function<void()> task = std::move(tasks_.front());
  tasks_.pop_front();
  return task;
}

}  // namespace warpkin::server::http
