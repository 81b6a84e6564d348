#include "core/base/group_queue.h"

#include <chrono>
#include <ranges>
#include <utility>

#include "common/status_macros.h"

namespace warpkin::core {
namespace {

constexpr std::chrono::milliseconds kPollInterval(20);

}  // namespace

absl::Status GroupQueue::Join(Member& member, absl::FunctionRef<absl::Status(Group)> work) {
  const MutexLock lock(mutex_);
  waiting_.push_back(&member);
  if (!busy_) GiveTurn();
  for (Await(member); member.state_ == Member::State::kLeading; Await(member)) {
    const std::vector<Member*> group = TakeGroup(member);
    mutex_.Unlock();
    const absl::Status result = work(group);
    mutex_.Lock();
    EndTurn(group, result);
  }
  return member.result_;
}

absl::Status GroupQueue::Acquire(const Interruption& interruption) {
  Member member(interruption, /*alone=*/true);
  const MutexLock lock(mutex_);
  waiting_.push_back(&member);
  if (!busy_) GiveTurn();
  Await(member);
  return member.result_;
}

void GroupQueue::Release() {
  const MutexLock lock(mutex_);
  GiveTurn();
}

absl::Status GroupQueue::CheckInterruptions(Group group) {
  for (const Member* member : group) WK_RETURN_IF_ERROR(member->CheckInterruption());
  return absl::OkStatus();
}

void GroupQueue::Await(Member& member) {
  while (member.state_ == Member::State::kWaiting || member.state_ == Member::State::kFollowing) {
    member.wake_->WaitFor(mutex_, kPollInterval);
    if (member.state_ != Member::State::kWaiting) continue;
    member.result_ = member.CheckInterruption();
    if (member.result_.ok()) continue;
    std::erase(waiting_, &member);
    member.state_ = Member::State::kDone;
  }
}

std::vector<GroupQueue::Member*> GroupQueue::TakeGroup(Member& leader) {
  std::vector<Member*> group = {&leader};
  if (leader.alone_) return group;
  while (group.size() < kMaxGroup && !waiting_.empty() && !waiting_.front()->alone_) {
    group.push_back(waiting_.front());
    group.back()->state_ = Member::State::kFollowing;
    waiting_.pop_front();
  }
  return group;
}

void GroupQueue::EndTurn(Group group, const absl::Status& result) {
  if (!result.ok() && !absl::IsUnavailable(result) && group.size() > 1) {
    for (Member* member : std::views::reverse(group)) {
      member->alone_ = true;
      member->state_ = Member::State::kWaiting;
      waiting_.push_front(member);
    }
    return GiveTurn();
  }
  GiveTurn();
  std::vector<std::shared_ptr<CondVar>> followers;
  for (Member* member : group) {
    member->result_ = result;
    member->state_ = Member::State::kDone;
    if (member != group.front()) followers.push_back(member->wake_);
  }
  if (followers.empty()) return;
  // A thread that woke under the mutex would only go back to sleep, and so would the next leader.
  mutex_.Unlock();
  for (const std::shared_ptr<CondVar>& wake : followers) wake->Signal();
  mutex_.Lock();
}

void GroupQueue::GiveTurn() {
  busy_ = !waiting_.empty();
  if (!busy_) return;
  waiting_.front()->state_ = Member::State::kLeading;
  waiting_.front()->wake_->Signal();
  waiting_.pop_front();
}

}  // namespace warpkin::core
