#pragma once

#include <csignal>
#include <cstdint>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>

#include "absl/status/statusor.h"
#include "warpkin/watch.h"

namespace warpkin::cli {

// The cursor in a file. It is empty if there is no such file, or no path.
absl::StatusOr<WatchCursor> ReadCursor(const std::string& path);

// Keeps a running watch's cursor in a file, and turns the signals that would end the program into a
// request to stop the watch. Make it before any other thread starts.
class WatchKeeper {
 public:
  // Borrows the cursor. Without a path it saves nothing.
  WatchKeeper(const WatchCursor& cursor, std::string path);
  WatchKeeper(const WatchKeeper&) = delete;
  ~WatchKeeper();

  // It is also requested if the file cannot be written.
  std::stop_token stop() const { return stop_.get_token(); }

  // Writes the cursor now if it has changed. A failure lasts.
  absl::Status Save();

 private:
  void Keep(const std::stop_token& done);

  const WatchCursor& cursor_;
  const std::string path_;
  std::stop_source stop_;
  sigset_t endings_{};
  sigset_t old_mask_{};

  std::mutex mutex_;  // Guards the next two.
  uint64_t saved_changes_ = 0;
  absl::Status status_;

  std::jthread thread_;
};

}  // namespace warpkin::cli
