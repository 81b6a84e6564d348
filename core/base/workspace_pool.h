#pragma once

#include <memory>
#include <vector>

#include "core/base/mutex.h"

namespace warpkin::core {

// Lends buffers to the threads of one request, so that its queries reuse them. Thread-safe.
template <class Workspace>
class WorkspacePool {
 public:
  // The deleter of a borrowed workspace. The pool must outlive it.
  struct Return {
    WorkspacePool* pool;

    void operator()(Workspace* workspace) const {
      const MutexLock lock(pool->mutex_);
      pool->idle_.emplace_back(workspace);
    }
  };

  std::unique_ptr<Workspace, Return> Borrow() {
    const MutexLock lock(mutex_);
    if (idle_.empty()) idle_.push_back(std::make_unique<Workspace>());
    std::unique_ptr<Workspace, Return> borrowed(idle_.back().release(), Return{.pool = this});
    idle_.pop_back();
    return borrowed;
  }

 private:
  Mutex mutex_;
  std::vector<std::unique_ptr<Workspace>> idle_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace warpkin::core
