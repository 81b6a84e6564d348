#pragma once

#include <sqlite3.h>

#include <cstdint>
#include <limits>
#include <map>
#include <mutex>
#include <optional>
#include <random>
#include <string>
#include <vector>

namespace warpkin::server {

// While it lives, every SQLite connection that the process opens goes through it. It passes calls
// on to the real files, fails those that it is told to, and knows what a power cut would leave.
class FaultyDisk {
 public:
  static constexpr int64_t kNever = std::numeric_limits<int64_t>::max();

  FaultyDisk();
  FaultyDisk(const FaultyDisk&) = delete;
  FaultyDisk& operator=(const FaultyDisk&) = delete;
  ~FaultyDisk();

  // Lets `calls` more calls through, and fails the next. The writes that a failed sync covered stay
  // readable but never become durable, as on Linux.
  void FailOnceAfter(int64_t calls) { Plan(calls, false); }
  // Lets `calls` more calls through and then none, as if the process had ended there.
  void StopAfter(int64_t calls) { Plan(calls, true); }
  void Repair() { Plan(kNever, false); }
  bool has_failed() const { return has_failed_; }

  // The most bytes that the store's files may take together, besides the reserve.
  void set_capacity(int64_t bytes) { capacity_ = bytes; }
  void set_ignores_syncs(bool ignores) { ignores_syncs_ = ignores; }
  int64_t syncs() const { return syncs_; }

  // Leaves in each file what was synced and a random choice of the sectors written since. No
  // connection may be open.
  void CutPower(std::mt19937& random);

 private:
  struct Hooks;

  // A write, or without bytes a change of size.
  struct Edit {
    size_t offset;
    std::optional<std::string> bytes;
    bool deletes = false;
  };
  struct Image {
    std::string durable;
    std::vector<Edit> unsynced;
  };

  static void Apply(const Edit& edit, std::string& content);

  // Makes the deletions durable.
  void SyncFolder();
  void Plan(int64_t calls, bool stops);
  bool NextCallFails();

  std::mutex plan_mutex_;  // A load reads on two threads.
  sqlite3_vfs* real_;
  sqlite3_vfs vfs_;
  std::map<std::string, Image> images_;
  int64_t calls_left_ = kNever;
  int64_t capacity_ = kNever;
  int64_t syncs_ = 0;
  bool stops_ = false;
  bool has_failed_ = false;
  bool ignores_syncs_ = false;
};

}  // namespace warpkin::server
