#include "server/db/change_log.h"

#include <algorithm>

namespace warpkin::server::db {

void ChangeLog::Record(const Version* previous, const Version& next) {
  const core::MutexLock lock(mutex_);
  if (wanted_ && previous != nullptr && previous->sequence <= next.sequence) {
    const auto differences =
        next.recordings().recordings().DifferencesFrom(previous->recordings().recordings());
    if (changes_.size() + differences.size() <= next.size() / 2) {
      for (const auto& [before, after] : differences) {
        if (after != nullptr) changes_.push_back({next.sequence, after->metadata().id});
      }
      return;
    }
  }
  wanted_ = false;
  known_after_ = next.sequence;
  changes_ = std::vector<Change>();
}

std::optional<std::vector<std::string>> ChangeLog::Since(int64_t sequence) {
  const core::MutexLock lock(mutex_);
  wanted_ = true;
  if (sequence < known_after_) return std::nullopt;
  std::vector<std::string> ids;
  for (auto change = std::ranges::upper_bound(changes_, sequence, {}, &Change::sequence);
       change != changes_.end(); ++change) {
    ids.push_back(change->id);
  }
  return ids;
}

}  // namespace warpkin::server::db
