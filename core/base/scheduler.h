#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/base/background_work.h"

namespace warpkin::core {

class Job;

// Says whether work should stop: OK to go on, or the error to stop with. Any thread may call it.
using Interruption = std::function<absl::Status()>;

// Which queue a job waits in for a slot. Reads and writes get slots in turn, so a write does not
// wait behind every search. A write also runs its first time slice at once, with a slot or without:
// most need no more, and others wait for their commit.
enum class Traffic : uint8_t { kReads, kWrites };

// Caps the threads that compute at once: each needs one of a fixed number of compute slots. Jobs
// of one kind get a slot in order of arrival. While others wait, they give it up after each time
// slice of a fraction of a millisecond, so a long job cannot starve a short one. Thread-safe; it
// must outlive its jobs.
class Scheduler {
 public:
  explicit Scheduler(int threads);
  ~Scheduler();

  // Waits for a slot and runs `work` on the calling thread. `interruption` may be empty.
  absl::Status Run(const Interruption& interruption, absl::FunctionRef<absl::Status(Job&)> work,
                   Traffic traffic = Traffic::kReads);

  // Runs `work` on a thread of its own, which the scheduler's destructor waits for. It starts
  // without a slot.
  void Spawn(std::function<void()> work);

  int threads() const;
  BackgroundWork& background() { return background_; }

 private:
  friend class Job;
  class State;
  BackgroundWork background_;  // It outlives the spawned threads, which `state_` waits for.
  std::unique_ptr<State> state_;
};

// The work that one thread does in one compute slot. Only that thread may use it. A parallel loop
// gives each further thread a job of its own, which stops on the same interruption.
class Job {
 public:
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  // Lets waiting jobs take a turn, and returns the interruption's error once there is one.
  // Costs a clock read; call it at least once a millisecond.
  absl::Status Poll();

  // Runs body(index, worker) for each index below `count`, on this thread and on as many others
  // as there are free slots. Indices start in ascending order. Stops at the first error and
  // returns it. Polls between indices. Bodies may nest calls on the `worker` that they are given.
  absl::Status ParallelFor(size_t count, absl::FunctionRef<absl::Status(size_t, Job&)> body);

  // Runs `blocking` without the slot: use it to wait for a lock, a disk or the network.
  void Block(absl::FunctionRef<void()> blocking);

  // The threads that a ParallelFor started now would run on, this one included.
  int AvailableThreads() const;

  // For work that is done on the job's behalf while it blocks.
  const Interruption& interruption() const { return interruption_; }

 private:
  friend class Scheduler;
  Job(Scheduler::State& state, const Interruption& interruption, Traffic traffic);

  Scheduler::State& state_;
  const Interruption& interruption_;
  const Traffic traffic_;
  bool has_slot_ = true;
  std::chrono::steady_clock::time_point time_slice_ends_;
};

// Receives (done, total) as long work advances. Calls may come from any thread, one at a time.
// May be empty.
using Progress = std::function<void(size_t, size_t)>;

}  // namespace warpkin::core
