#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "core/base/mutex.h"
#include "core/base/scheduler.h"

namespace warpkin::server::db {

// One thread for the work that no call waits for. It runs its chores one after the other, in
// rounds: every kPeriod, and when it is woken. Thread-safe.
class Upkeep {
 public:
  static constexpr std::chrono::milliseconds kPeriod{1'000};

  // Returns at once if it has nothing to do. It computes and writes as a call does, through a
  // Context with `stop`, and so takes turns with calls. An error is logged, once while it lasts.
  using Chore = std::function<absl::Status(const core::Interruption& stop)>;

  Upkeep() = default;
  Upkeep(const Upkeep&) = delete;
  ~Upkeep() { Stop(); }

  // `name` completes "cannot ..." in the log. What `chore` uses must live until Stop.
  void Add(std::string name, Chore chore);

  // Call it once at most.
  void Start();

  // Interrupts the chore under way and waits for it. No round follows.
  void Stop();

  // Asks for a round now.
  void Wake();

  // Runs a round on this thread, after any that is under way, and returns its first error.
  absl::Status RunRound();

 private:
  struct Entry {
    std::string name;
    Chore chore;
    bool failing = false;
  };

  // Returns whether to go on.
  bool AwaitRound();

  core::Mutex round_mutex_;
  std::vector<Entry> entries_ ABSL_GUARDED_BY(round_mutex_);

  core::Mutex mutex_;
  core::CondVar wake_;
  bool woken_ ABSL_GUARDED_BY(mutex_) = false;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace warpkin::server::db
