#include "server/db/version_holds.h"

#include <algorithm>
#include <list>

#include "absl/base/thread_annotations.h"
#include "common/stopwatch.h"
#include "core/base/mutex.h"

namespace warpkin::server::db {

struct VersionHolds::State {
  struct Entry {
    Stopwatch age;
    double longest = 0;
  };

  core::Mutex mutex;
  std::list<Entry> entries ABSL_GUARDED_BY(mutex);
};

VersionHolds::VersionHolds() : state_(std::make_shared<State>()) {}

VersionHolds::Hold VersionHolds::Add(std::chrono::seconds longest) const {
  const core::MutexLock lock(state_->mutex);
  state_->entries.push_front({{}, static_cast<double>(longest.count())});
  return {state_.get(), [state = state_, place = state_->entries.begin()](const void*) {
            const core::MutexLock releasing(state->mutex);
            state->entries.erase(place);
          }};
}

double VersionHolds::Seconds() const {
  double seconds = 0;
  const core::MutexLock lock(state_->mutex);
  for (const State::Entry& entry : state_->entries) {
    seconds = std::max(seconds, std::min(entry.age.Seconds(), entry.longest));
  }
  return seconds;
}

}  // namespace warpkin::server::db
