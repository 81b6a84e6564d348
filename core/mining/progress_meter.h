#pragma once

#include <algorithm>
#include <cstddef>

#include "core/base/mutex.h"
#include "core/base/scheduler.h"

namespace warpkin::core {

// Turns estimates of the share of work done into progress that only rises. Thread-safe.
class ProgressMeter {
 public:
  explicit ProgressMeter(const Progress& progress) : progress_(progress) {}

  // The share is `done` of `total` steps, which take the work from the share `from` to `to`.
  void Report(size_t done, size_t total, double from = 0, double to = 1) {
    if (!progress_) return;
    const double part = static_cast<double>(done) / static_cast<double>(std::max<size_t>(total, 1));
    const auto units = static_cast<size_t>((from + part * (to - from)) * kTotal);
    const MutexLock lock(mutex_);
    if (units <= reported_) return;
    reported_ = std::min(units, kTotal);
    progress_(reported_, kTotal);
  }

  void Finish() { Report(1, 1); }

 private:
  static constexpr size_t kTotal = 1'000;

  const Progress& progress_;
  Mutex mutex_;
  size_t reported_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace warpkin::core
