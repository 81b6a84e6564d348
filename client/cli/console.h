#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"

namespace warpkin::cli {

// Results go to standard output, messages and progress to standard error. Thread-safe.
class Console {
 public:
  Console();

  // Writes a result, as it is and buffered; but to a terminal, made printable and at once.
  void Print(std::string_view text);

  // Writes one line to standard error, made printable.
  void Note(std::string_view message);

  // Shows how far a task is, if standard error is a terminal and the task has taken a moment.
  // `total` is 0 if unknown. Cheap enough to call for every item; any other output erases the bar.
  void Progress(std::string_view task, uint64_t done, uint64_t total);

  // Erases the bar, and fails if any result could not be written.
  absl::Status Flush();

  // Safe in a signal handler.
  static void EraseBar();

 private:
  using Clock = std::chrono::steady_clock;

  const bool results_on_terminal_;
  const bool messages_on_terminal_;
  absl::Mutex mutex_;
  int write_error_ ABSL_GUARDED_BY(mutex_) = 0;
  std::string task_ ABSL_GUARDED_BY(mutex_);
  Clock::time_point task_start_ ABSL_GUARDED_BY(mutex_);
  Clock::time_point next_bar_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace warpkin::cli
