#include "server/api/feed.h"

#include <utility>

namespace warpkin::server {

Feed::Feed(Feeds& feeds, std::unique_ptr<Steps> steps, Finish finish)
    : feeds_(feeds), steps_(std::move(steps)), finish_(std::move(finish)) {}

void Feed::Resume() {
  const core::MutexLock lock(mutex_);
  --under_way_;
  QueueIfDue();
}

void Feed::Wake() {
  const core::MutexLock lock(mutex_);
  woken_ = true;
  QueueIfDue();
}

void Feed::Run() {
  {
    const core::MutexLock lock(mutex_);
    woken_ = false;
  }
  const absl::StatusOr<bool> wrote = steps_->Take(*this);
  if (!wrote.ok()) {
    steps_.reset();
    feeds_.Forget(shared_from_this());
    finish_(wrote.status());
    return;
  }
  const core::MutexLock lock(mutex_);
  taken_ = false;
  if (*wrote) {
    ++under_way_;  // Its Resume may have come already.
    woken_ = true;
  }
  QueueIfDue();
}

void Feed::QueueIfDue() {
  if (taken_ || under_way_ > 0 || !woken_) return;
  taken_ = true;
  feeds_.Queue(shared_from_this());
}

Feeds::Feeds(int threads) {
  for (int i = 0; i < threads; ++i) {
    threads_.emplace_back([this] {
      while (const std::shared_ptr<Feed> feed = AwaitNext()) feed->Run();
    });
  }
}

Feeds::~Feeds() {
  const core::MutexLock lock(mutex_);
  stopping_ = true;
  queued_.SignalAll();
}

std::shared_ptr<Feed> Feeds::Add(std::unique_ptr<Feed::Steps> steps, Feed::Finish finish) {
  auto feed = std::make_shared<Feed>(*this, std::move(steps), std::move(finish));
  const core::MutexLock lock(mutex_);
  all_.insert(feed);
  return feed;
}

void Feeds::WakeAll() {
  std::set<std::shared_ptr<Feed>> all;
  {
    const core::MutexLock lock(mutex_);
    all = all_;
  }
  for (const std::shared_ptr<Feed>& feed : all) feed->Wake();
}

void Feeds::Queue(std::shared_ptr<Feed> feed) {
  const core::MutexLock lock(mutex_);
  queue_.push_back(std::move(feed));
  queued_.Signal();
}

void Feeds::Forget(const std::shared_ptr<Feed>& feed) {
  const core::MutexLock lock(mutex_);
  all_.erase(feed);
}

std::shared_ptr<Feed> Feeds::AwaitNext() {
  const core::MutexLock lock(mutex_);
  while (queue_.empty() && !stopping_) queued_.Wait(mutex_);
  if (queue_.empty()) return nullptr;
  std::shared_ptr<Feed> feed = std::move(queue_.front());
  queue_.pop_front();
  return feed;
}

}  // namespace warpkin::server
