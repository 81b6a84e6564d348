#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "core/base/mutex.h"
#include "server/db/version.h"

namespace warpkin::server::db {

// The ids of the recordings that a collection's latest commits added or changed. With it a watch
// finds its work at the cost of those commits, and keeps no old version alive. Thread-safe.
//
// Once the log is so long that going through all recordings would be about as quick, it is dropped,
// and commits leave it empty until somebody asks again.
class ChangeLog {
 public:
  // Call it before `next` becomes visible. `previous` is null for the first version.
  void Record(const Version* previous, const Version& next);

  // The ids from the commits after `sequence`, perhaps with repeats. Nothing if they are not known.
  std::optional<std::vector<std::string>> Since(int64_t sequence);

 private:
  struct Change {
    int64_t sequence;
    std::string id;
  };

  core::Mutex mutex_;
  bool wanted_ ABSL_GUARDED_BY(mutex_) = false;
  int64_t known_after_ ABSL_GUARDED_BY(mutex_) = 0;
  std::vector<Change> changes_ ABSL_GUARDED_BY(mutex_);  // In order of sequence.
};

}  // namespace warpkin::server::db
