#pragma once

#include <memory>
#include <mutex>
#include <vector>

namespace warpkin::core {

// Lends buffers to the threads of one request, so that its queries reuse them. Thread-safe.
template <class Workspace>
class WorkspacePool {
 public:
  struct Return {
    WorkspacePool* pool;

    void operator()(Workspace* workspace) const {
      const std::lock_guard lock(pool->mutex_);
      pool->idle_.emplace_back(workspace);
    }
  };

  std::unique_ptr<Workspace, Return> Borrow() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) idle_.push_back(std::make_unique<Workspace>());
    std::unique_ptr<Workspace, Return> borrowed(idle_.back().release(), Return{this});
    idle_.pop_back();
    return borrowed;
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<Workspace>> idle_;
};

}  // namespace warpkin::core
