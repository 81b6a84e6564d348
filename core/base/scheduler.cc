#include "core/base/scheduler.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <deque>
#include <thread>
#include <utility>
#include <vector>

#include "common/status_macros.h"
#include "core/base/mutex.h"

namespace warpkin::core {
namespace {

using Time = std::chrono::steady_clock;
constexpr std::chrono::microseconds kTimeSlice{250};

// The indices of one parallel loop, and its first error. Thread-safe.
class Loop {
 public:
  Loop(size_t count, absl::FunctionRef<absl::Status(size_t, Job&)> body)
      : count_(count), body_(body) {}

  // An index that no thread has taken, or at least `count` if none is left.
  size_t TakeIndex() { return next_.fetch_add(1); }

  // An error leaves no index to take.
  void Run(size_t index, Job& worker) {
    absl::Status status = worker.Poll();
    if (status.ok()) status = body_(index, worker);
    if (status.ok()) return;
    const MutexLock lock(mutex_);
    error_.Update(std::move(status));
    next_ = count_;
  }

  absl::Status error() {
    const MutexLock lock(mutex_);
    return error_;
  }

 private:
  const size_t count_;
  const absl::FunctionRef<absl::Status(size_t, Job&)> body_;
  std::atomic<size_t> next_ = 0;
  Mutex mutex_;
  absl::Status error_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

// The slots, and the threads that help with parallel loops.
class Scheduler::State {
 public:
  explicit State(int threads)
      : threads_(threads), free_slots_(threads), idle_helpers_(threads - 1) {
    for (int i = 1; i < threads; ++i) helpers_.emplace_back([this] { Help(); });
  }

  ~State() {
    {
      const MutexLock lock(mutex_);
      while (spawned_ > 0) task_ended_.Wait(mutex_);
      stopping_ = true;
    }
    task_posted_.SignalAll();
    for (std::thread& helper : helpers_) helper.join();
  }

  bool TryAcquire() {
    const MutexLock lock(mutex_);
    if (free_slots_ == 0) return false;
    --free_slots_;
    return true;
  }

  void Acquire(Traffic traffic) {
    const MutexLock lock(mutex_);
    if (free_slots_ > 0) {
      --free_slots_;
      return;
    }
    Waiter waiter;
    queues_[static_cast<size_t>(traffic)].push_back(&waiter);
    ++waiting_;
    while (!waiter.granted) waiter.wake.Wait(mutex_);
  }

  void Release() {
    const MutexLock lock(mutex_);
    ReleaseLocked();
  }

  // Starts `task` on a helper thread with a slot of its own, if both are free. `running` counts
  // the task until it has ended.
  bool TryStart(const std::function<void()>& task, std::atomic<int>& running) {
    if (Spare() == 0) return false;
    {
      const MutexLock lock(mutex_);
      if (Spare() == 0) return false;
      --free_slots_;
      --idle_helpers_;
      ++running;
      tasks_.push_back({.run = &task, .running = &running});
    }
    task_posted_.Signal();
    return true;
  }

  // Withdraws the tasks that `running` counts if no helper has woken for them yet, and waits for
  // the others without the caller's slot.
  void Await(std::atomic<int>& running, Traffic traffic) {
    if (running == 0) return;
    {
      const MutexLock lock(mutex_);
      const auto ours = [&](const Task& task) { return task.running == &running; };
      const size_t withdrawn = std::erase_if(tasks_, ours);
      for (size_t i = 0; i < withdrawn; ++i) EndTaskLocked(running);
    }
    // Helpers mostly end about when the caller does, sooner than a sleeping thread would wake.
    const auto end = Time::now() + kTimeSlice;
    while (running > 0 && !Contended() && Time::now() < end) std::this_thread::yield();
    {
      const MutexLock lock(mutex_);
      if (running == 0) return;
      ReleaseLocked();
      while (running > 0) task_ended_.Wait(mutex_);
    }
    Acquire(traffic);
  }

  void Spawn(std::function<void()> work) {
    const MutexLock lock(mutex_);
    std::thread([this, work = std::move(work)]() mutable {
      work();
      work = nullptr;  // What it holds goes before the destructor may return.
      const MutexLock ending(mutex_);
      --spawned_;
      task_ended_.SignalAll();
    }).detach();
    ++spawned_;
  }

  int Spare() const { return std::min<int>(free_slots_, idle_helpers_); }
  bool Contended() const { return waiting_ > 0; }
  int threads() const { return threads_; }

 private:
  // A thread that waits for a slot. The mutex guards it while it is in the queue.
  struct Waiter {
    CondVar wake;
    bool granted = false;
  };
  struct Task {
    const std::function<void()>* run;
    std::atomic<int>* running;
  };

  // Hands the slot straight to the first waiter, so that no later job can overtake it.
  void ReleaseLocked() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (waiting_ == 0) {
      ++free_slots_;
      return;
    }
    if (!queues_[1 - last_queue_].empty()) last_queue_ = 1 - last_queue_;
    std::deque<Waiter*>& queue = queues_[last_queue_];
    queue.front()->granted = true;
    queue.front()->wake.Signal();
    queue.pop_front();
    --waiting_;
  }

  void EndTaskLocked(std::atomic<int>& running) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    ++idle_helpers_;
    --running;
    ReleaseLocked();
  }

  // What each helper thread runs.
  void Help() {
    mutex_.Lock();
    while (true) {
      while (!stopping_ && tasks_.empty()) task_posted_.Wait(mutex_);
      if (tasks_.empty()) break;
      const Task task = tasks_.front();
      tasks_.pop_front();
      mutex_.Unlock();
      (*task.run)();
      mutex_.Lock();
      EndTaskLocked(*task.running);
      task_ended_.SignalAll();
    }
    mutex_.Unlock();
  }

  const int threads_;
  Mutex mutex_;
  // Written under the mutex; read without it as hints.
  std::atomic<int> free_slots_;
  std::atomic<int> idle_helpers_;
  std::atomic<int> waiting_ = 0;
  std::array<std::deque<Waiter*>, 2> queues_ ABSL_GUARDED_BY(mutex_);
  size_t last_queue_ ABSL_GUARDED_BY(mutex_) = 0;  // The one that was given a slot last.
  std::deque<Task> tasks_ ABSL_GUARDED_BY(mutex_);
  int spawned_ ABSL_GUARDED_BY(mutex_) = 0;
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  CondVar task_posted_;
  CondVar task_ended_;
  std::vector<std::thread> helpers_;
};

Scheduler::Scheduler(int threads) : state_(std::make_unique<State>(std::max(threads, 1))) {}
Scheduler::~Scheduler() = default;

void Scheduler::Spawn(std::function<void()> work) { state_->Spawn(std::move(work)); }

int Scheduler::threads() const { return state_->threads(); }

absl::Status Scheduler::Run(const Interruption& interruption,
                            absl::FunctionRef<absl::Status(Job&)> work, Traffic traffic) {
  if (traffic == Traffic::kReads) state_->Acquire(traffic);
  Job job(*state_, interruption, traffic);
  if (traffic == Traffic::kWrites) job.has_slot_ = state_->TryAcquire();
  absl::Status status = interruption ? interruption() : absl::OkStatus();
  if (status.ok()) status = work(job);
  if (job.has_slot_) state_->Release();
  return status;
}

Job::Job(Scheduler::State& state, const Interruption& interruption, Traffic traffic)
    : state_(state),
      interruption_(interruption),
      traffic_(traffic),
      time_slice_ends_(Time::now() + kTimeSlice) {}

absl::Status Job::Poll() {
  if (Time::now() < time_slice_ends_) return absl::OkStatus();
  // An interrupted job's time slice stays over, so that every later poll fails too.
  if (interruption_) WK_RETURN_IF_ERROR(interruption_());
  if (!has_slot_ || state_.Contended()) Block([] {});
  time_slice_ends_ = Time::now() + kTimeSlice;
  return absl::OkStatus();
}

void Job::Block(absl::FunctionRef<void()> blocking) {
  if (has_slot_) state_.Release();
  blocking();
  state_.Acquire(traffic_);
  has_slot_ = true;
}

int Job::AvailableThreads() const { return 1 + state_.Spare(); }

absl::Status Job::ParallelFor(size_t count, absl::FunctionRef<absl::Status(size_t, Job&)> body) {
  Loop loop(count, body);
  // A helper leaves as soon as another job wants its slot.
  const std::function<void()> help = [&] {
    Job helper(state_, interruption_, traffic_);
    while (!state_.Contended()) {
      const size_t index = loop.TakeIndex();
      if (index >= count) break;
      loop.Run(index, helper);
    }
  };
  std::atomic<int> helping = 0;
  for (size_t index = loop.TakeIndex(); index < count; index = loop.TakeIndex()) {
    // Slots come free at any time, so each index looks for helpers anew.
    for (size_t later = index + 1; later < count; ++later) {
      if (!has_slot_ || !state_.TryStart(help, helping)) break;
    }
    loop.Run(index, *this);
  }
  state_.Await(helping, traffic_);
  return loop.error();
}

}  // namespace warpkin::core
