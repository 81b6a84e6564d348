#include "server/db/watches.h"

#include <utility>

namespace warpkin::server::db {

Watches::Member::Member(Watches& watches, const std::string& collection, std::function<void()> wake)
    : owner_(watches) {
  const core::MutexLock lock(owner_.mutex_);
  place_ = owner_.open_.emplace(collection, Open{.wake = std::move(wake)});
  ++owner_.totals_.open;
}

Watches::Member::~Member() {
  const core::MutexLock lock(owner_.mutex_);
  --owner_.totals_.open;
  owner_.totals_.backlog -= place_->second.backlog;
  owner_.open_.erase(place_);
}

void Watches::Member::Count(int64_t backlog, uint64_t matches, uint64_t skipped) {
  const core::MutexLock lock(owner_.mutex_);
  owner_.totals_.backlog += backlog - std::exchange(place_->second.backlog, backlog);
  owner_.totals_.matches += matches;
  owner_.totals_.skipped += skipped;
}

void Watches::Member::WantReminder() {
  const core::MutexLock lock(owner_.mutex_);
  place_->second.wants_reminder = true;
}

Watches::Watches(CommitListeners& listeners)
    : subscription_(listeners, [this](const Commit& commit) { WakeAllOf(commit); }) {}

void Watches::WakeAllOf(const Commit& commit) {
  const core::MutexLock lock(mutex_);
  const auto [first, end] = open_.equal_range(commit.collection);
  for (auto watch = first; watch != end; ++watch) watch->second.wake();
}

void Watches::Remind() {
  const core::MutexLock lock(mutex_);
  for (auto& [collection, watch] : open_) {
    if (std::exchange(watch.wants_reminder, false)) watch.wake();
  }
}

WatchTotals Watches::totals() const {
  const core::MutexLock lock(mutex_);
  return totals_;
}

}  // namespace warpkin::server::db
