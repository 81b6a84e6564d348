#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <string>

#include "absl/base/thread_annotations.h"
#include "core/base/mutex.h"

namespace warpkin::server {

// Logs what callers can cause at any rate: one line of each kind in kPeriod, which says how many
// were left out before it. Causes that read alike up to their first digit or quote are of one kind.
// Thread-safe.
class LimitedLog {
 public:
  static constexpr std::chrono::seconds kPeriod{10};

  // The line is "`subject`: `cause`".
  void Warn(const std::string& subject, const std::string& cause);
  void Error(const std::string& subject, const std::string& cause);

 private:
  struct Kind {
    std::chrono::steady_clock::time_point next_line;
    int64_t left_out = 0;
  };

  // Empty if the line is left out.
  std::string LineFor(const std::string& subject, const std::string& cause);

  core::Mutex mutex_;
  std::map<std::string, Kind> kinds_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace warpkin::server
