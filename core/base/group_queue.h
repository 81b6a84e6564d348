#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/base/mutex.h"
#include "core/base/scheduler.h"

namespace warpkin::core {

// Gives threads their turns at one resource, in order of arrival, and lets neighbours in the queue
// share a turn: the first of them does the work of all. That is group commit. Thread-safe.
class GroupQueue {
 public:
  static constexpr size_t kMaxGroup = 128;

  // A place in the queue. Derive from it to say what work is wanted.
  class Member {
   public:
    // `interruption` may be empty, and must outlive the member.
    Member(const Interruption& interruption, bool alone)
        : interruption_(interruption), alone_(alone) {}

    absl::Status CheckInterruption() const {
      return interruption_ ? interruption_() : absl::OkStatus();
    }

   private:
    friend class GroupQueue;
    enum class State : uint8_t { kWaiting, kLeading, kFollowing, kDone };

    const Interruption& interruption_;
    bool alone_;
    State state_ = State::kWaiting;
    absl::Status result_;
    // Shared, since it may be signalled just after the member has gone.
    const std::shared_ptr<CondVar> wake_ = std::make_shared<CondVar>();
  };

  using Group = std::span<Member* const>;

  // Waits until some thread has run `work` on a group that holds `member`, and returns the result.
  // If the interruption fails first, it returns that error and the member is in no group.
  //
  // `work` must do all or nothing. If it fails for several members, each gets a turn alone, so that
  // only the one at fault fails. The exception is UNAVAILABLE, which means that the work may have
  // been done, and goes to all.
  absl::Status Join(Member& member, absl::FunctionRef<absl::Status(Group)> work);

  // Waits for a turn alone, which lasts until Release.
  absl::Status Acquire(const Interruption& interruption);
  void Release();

  // The first error among the members' interruptions.
  static absl::Status CheckInterruptions(Group group);

 private:
  // Waits until `member` leads or is done.
  void Await(Member& member) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  std::vector<Member*> TakeGroup(Member& leader) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void EndTurn(Group group, const absl::Status& result) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void GiveTurn() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Mutex mutex_;
  bool busy_ ABSL_GUARDED_BY(mutex_) = false;
  std::deque<Member*> waiting_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace warpkin::core
