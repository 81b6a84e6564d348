#pragma once

#include <cstddef>
#include <future>
#include <vector>

#include "absl/functional/function_ref.h"

namespace warpkin::server::db {

// Runs work(i) for each i below `count` at once: the first on this thread, and each other on a new
// one. It is for work that waits for other nodes, and takes no compute slot.
inline void SideBySide(size_t count, absl::FunctionRef<void(size_t)> work) {
  std::vector<std::future<void>> others;
  for (size_t i = 1; i < count; ++i) others.push_back(std::async(std::launch::async, work, i));
  if (count > 0) work(0);
  for (std::future<void>& other : others) other.get();
}

}  // namespace warpkin::server::db
