#pragma once

#include <filesystem>
#include <thread>

namespace warpkin::server {

// Sends what is appended to a file on to the disk at once, and drops it from the system's cache.
// The server never reads it back, so a large write needs no more memory than its series, and its
// last sync is short.
class WriteBehind {
 public:
  // Destroy it only after SQLite has closed `file`: closing any descriptor drops a process's locks.
  explicit WriteBehind(const std::filesystem::path& file);
  WriteBehind(const WriteBehind&) = delete;
  ~WriteBehind();

  // Works while the result lives.
  std::jthread Start() const;

 private:
  int descriptor_;
};

}  // namespace warpkin::server
