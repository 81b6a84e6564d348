#include "core/base/scheduler.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "common/status_macros.h"

namespace warpkin::core {
namespace {

using Time = std::chrono::steady_clock;
constexpr std::chrono::microseconds kTurn{250};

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
      std::unique_lock lock(mutex_);
      task_ended_.wait(lock, [&] { return spawned_ == 0; });
      stopping_ = true;
    }
    task_posted_.notify_all();
    for (std::thread& helper : helpers_) helper.join();
  }

  void Acquire() {
    std::unique_lock lock(mutex_);
    if (free_slots_ > 0) {
      --free_slots_;
      return;
    }
    Waiter waiter;
    queue_.push_back(&waiter);
    ++waiting_;
    waiter.wake.wait(lock, [&] { return waiter.granted; });
  }

  void Release() {
    const std::lock_guard lock(mutex_);
    ReleaseLocked();
  }

  // Starts `task` on a helper thread with a slot of its own, if both are free. `running` counts
  // the task until it has ended.
  bool TryStart(const std::function<void()>& task, std::atomic<int>& running) {
    if (Spare() == 0) return false;
    {
      const std::lock_guard lock(mutex_);
      if (Spare() == 0) return false;
      --free_slots_;
      --idle_helpers_;
      ++running;
      tasks_.push_back({&task, &running});
    }
    task_posted_.notify_one();
    return true;
  }

  // Withdraws the tasks that `running` counts if no helper has woken for them yet, and waits for
  // the others without the caller's slot.
  void Await(std::atomic<int>& running) {
    if (running == 0) return;
    {
      const std::lock_guard lock(mutex_);
      const auto ours = [&](const Task& task) { return task.running == &running; };
      for (size_t left = std::erase_if(tasks_, ours); left > 0; --left) EndTaskLocked(running);
    }
    // Helpers mostly end about when the caller does, sooner than a sleeping thread would wake.
    for (const auto end = Time::now() + kTurn; running > 0 && !Contended() && Time::now() < end;) {
      std::this_thread::yield();
    }
    {
      std::unique_lock lock(mutex_);
      if (running == 0) return;
      ReleaseLocked();
      task_ended_.wait(lock, [&] { return running == 0; });
    }
    Acquire();
  }

  void Spawn(std::function<void()> work) {
    const std::lock_guard lock(mutex_);
    std::thread([this, work = std::move(work)]() mutable {
      std::exchange(work, nullptr)();
      const std::lock_guard ending(mutex_);
      --spawned_;
      task_ended_.notify_all();
    }).detach();
    ++spawned_;
  }

  int Spare() const { return std::min<int>(free_slots_, idle_helpers_); }
  bool Contended() const { return waiting_ > 0; }
  int threads() const { return threads_; }

 private:
  struct Waiter {
    std::condition_variable wake;
    bool granted = false;
  };
  struct Task {
    const std::function<void()>* run;
    std::atomic<int>* running;
  };

  void ReleaseLocked() {
    if (queue_.empty()) {
      ++free_slots_;
      return;
    }
    queue_.front()->granted = true;
    queue_.front()->wake.notify_one();
    queue_.pop_front();
    --waiting_;
  }

  void EndTaskLocked(std::atomic<int>& running) {
    ++idle_helpers_;
    --running;
    ReleaseLocked();
  }

  void Help() {
    std::unique_lock lock(mutex_);
    while (true) {
      task_posted_.wait(lock, [&] { return stopping_ || !tasks_.empty(); });
      if (tasks_.empty()) return;
      const Task task = tasks_.front();
      tasks_.pop_front();
      lock.unlock();
      (*task.run)();
      lock.lock();
      EndTaskLocked(*task.running);
      task_ended_.notify_all();
    }
  }

  const int threads_;
  std::mutex mutex_;
  // Written under the mutex; read without it as hints.
  std::atomic<int> free_slots_;
  std::atomic<int> idle_helpers_;
  std::atomic<int> waiting_ = 0;
  std::deque<Waiter*> queue_;
  std::deque<Task> tasks_;
  int spawned_ = 0;
  bool stopping_ = false;
  std::condition_variable task_posted_;
  std::condition_variable task_ended_;
  std::vector<std::thread> helpers_;
};

Scheduler::Scheduler(int threads) : state_(std::make_unique<State>(std::max(threads, 1))) {}
Scheduler::~Scheduler() = default;

void Scheduler::Spawn(std::function<void()> work) { state_->Spawn(std::move(work)); }

int Scheduler::threads() const { return state_->threads(); }

absl::Status Scheduler::Run(const Interruption& interruption,
                            absl::FunctionRef<absl::Status(Job&)> work) {
  state_->Acquire();
  Job job(*state_, interruption);
  absl::Status status = interruption ? interruption() : absl::OkStatus();
  if (status.ok()) status = work(job);
  state_->Release();
  return status;
}

Job::Job(Scheduler::State& state, const Interruption& interruption)
    : state_(state), interruption_(interruption), turn_ends_(Time::now() + kTurn) {}

absl::Status Job::Poll() {
  if (Time::now() < turn_ends_) return absl::OkStatus();
  // An interrupted job's turn stays over, so that every later poll fails too.
  if (interruption_) WK_RETURN_IF_ERROR(interruption_());
  if (state_.Contended()) Block([] {});
  turn_ends_ = Time::now() + kTurn;
  return absl::OkStatus();
}

void Job::Block(absl::FunctionRef<void()> blocking) {
  state_.Release();
  blocking();
  state_.Acquire();
}

int Job::AvailableThreads() const { return 1 + state_.Spare(); }

absl::Status Job::ParallelFor(size_t count, absl::FunctionRef<absl::Status(size_t, Job&)> body) {
  std::atomic<size_t> next = 0;
  std::once_flag failed;
  absl::Status error;
  const auto run = [&](size_t index, Job& worker) {
    absl::Status status = worker.Poll();
    if (status.ok()) status = body(index, worker);
    if (status.ok()) return;
    std::call_once(failed, [&] { error = std::move(status); });
    next = count;
  };
  // A helper leaves as soon as another job wants its slot.
  const std::function<void()> help = [&] {
    Job helper(state_, interruption_);
    for (size_t index = 0; !state_.Contended() && (index = next++) < count;) run(index, helper);
  };
  std::atomic<int> helping = 0;
  for (size_t index = next++; index < count; index = next++) {
    for (size_t left = count - index - 1; left > 0 && state_.TryStart(help, helping);) --left;
    run(index, *this);
  }
  state_.Await(helping);
  return error;
}

}  // namespace warpkin::core
