#include "server/api/open_calls.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "common/status_macros.h"
#include "server/db/catalog.h"

namespace warpkin::server {
namespace {

using Entry = OpenCalls::Entry;

bool NeedsSlot(const Entry& entry) {
  return entry.grant && !entry.subscription && entry.method->takes_call_slot;
}

Entry& FirstOfWhoHoldsMost(const std::vector<Entry*>& entries) {
  std::vector<Claim> claims;
  claims.reserve(entries.size());
  for (const Entry* entry : entries) claims.push_back({entry->caller});
  return *entries[FirstOfHeaviest(claims)];
}

}  // namespace

OpenCalls::OpenCalls(const CallLimits& limits, db::Catalog& catalog)
    : limits_(limits),
      catalog_(catalog),
      pinned_(catalog.budget(), db::MemoryBudget::Use::kScratch),
      patrol_([this] { Patrol(); }) {
  budget().SetReclaimer([this](db::MemoryBudget::Attempt attempt) { Reclaim(attempt); });
}

OpenCalls::~OpenCalls() {
  budget().SetReclaimer(nullptr);
  {
    const core::MutexLock lock(mutex_);
    stopping_ = true;
  }
  stop_.Signal();
  patrol_.join();
}

absl::Status OpenCalls::Add(Entry& entry) {
  entry.since = Clock::now();
  const core::MutexLock lock(mutex_);
  entry.place = entries_.insert(entries_.end(), &entry);
  ++CountOf(entry);
  if (entry.subscription) return LimitSubscriptions(entry);
  if (threads_ - slots_ > limits_.max_streams) LimitWaiting();
  if (!entry.grant) return absl::OkStatus();
  if (NeedsSlot(entry) && !HasSlotFor(entry)) return Busy();
  return entry.method->max_open > 0 ? LimitMethod(entry) : absl::OkStatus();
}

void OpenCalls::Remove(Entry& entry) {
  const core::MutexLock lock(mutex_);
  StopWork(entry);
  entries_.erase(entry.place);
  if (entry.aborted.ok()) {
    --CountOf(entry);
  } else {
    aborted_call_ended_.SignalAll();
  }
}

void OpenCalls::BeginWait(Entry& entry, size_t reply_bytes) {
  const core::MutexLock lock(mutex_);
  StopWork(entry);
  entry.reply_bytes = reply_bytes;
}

absl::Status OpenCalls::EndWait(Entry& entry, bool patient) {
  constexpr std::chrono::milliseconds kPoll{50};
  const core::MutexLock lock(mutex_);
  WK_RETURN_IF_ERROR(entry.aborted);
  if (entry.state == State::kAtWork) return absl::OkStatus();
  entry.reply_bytes = 0;
  if (!NeedsSlot(entry) || HasSlotFor(entry)) {
    TakeSlot(entry);
    return absl::OkStatus();
  }
  if (!patient) return Busy();
  entry.state = State::kWaitsForSlot;
  entry.since = Clock::now();
  slot_queue_.push_back(&entry);
  absl::Status interruption;
  while (entry.state == State::kWaitsForSlot && interruption.ok()) {
    entry.turn.WaitFor(mutex_, kPoll);
    mutex_.Unlock();
    interruption = entry.transport->CheckInterruption();
    mutex_.Lock();
  }
  if (entry.state == State::kWaitsForSlot) {
    slot_queue_.remove(&entry);
    entry.state = State::kWaitsForCaller;
  }
  return entry.aborted.ok() ? interruption : entry.aborted;
}

void OpenCalls::SetHoldings(Entry& entry, const db::Holdings* holdings) {
  const core::MutexLock lock(mutex_);
  entry.holdings = holdings;
  if (holdings == nullptr) StopWork(entry);
}

absl::Status OpenCalls::Aborted(const Entry& entry) const {
  const core::MutexLock lock(mutex_);
  return entry.aborted;
}

OpenCalls::Counts OpenCalls::counts() const {
  const core::MutexLock lock(mutex_);
  return {slots_, threads_ - slots_, subscriptions_, evicted_};
}

db::MemoryBudget& OpenCalls::budget() const { return catalog_.budget(); }

// A connection may have `max_calls` slots, and each wider circle an eighth more than the one inside
// it. So whoever fills a circle leaves room for those outside.
bool OpenCalls::HasSlotFor(const Entry& entry) const {
  int limit = limits_.max_calls;
  if (slots_ < limit) return true;
  for (size_t circle = entry.caller.size(); circle-- > 0;) {
    const auto held = slots_by_holder_.find(entry.caller[circle]);
    if (held != slots_by_holder_.end() && held->second >= limit) return false;
    limit += limits_.max_calls / 8;
  }
  return slots_ < limit;
}

void OpenCalls::TakeSlot(Entry& entry) {
  entry.state = State::kAtWork;
  if (!NeedsSlot(entry)) return;
  ++slots_;
  for (const size_t holder : entry.caller) ++slots_by_holder_[holder];
}

void OpenCalls::StopWork(Entry& entry) {
  if (entry.state != State::kAtWork) return;
  entry.state = State::kWaitsForCaller;
  if (entry.aborted.ok()) entry.since = Clock::now();
  if (!NeedsSlot(entry)) return;
  --slots_;
  for (const size_t holder : entry.caller) {
    if (--slots_by_holder_[holder] == 0) slots_by_holder_.erase(holder);
  }
  for (auto next = slot_queue_.begin(); next != slot_queue_.end(); ++next) {
    if (!HasSlotFor(**next)) continue;
    TakeSlot(**next);
    (*next)->turn.Signal();
    slot_queue_.erase(next);
    break;
  }
}

absl::Status OpenCalls::Busy() const {
  return absl::ResourceExhaustedError(absl::StrCat("the server is busy with its limit of ",
                                                   limits_.max_calls,
                                                   " calls at once; try again shortly"));
}

// The newest subscription of whoever has most goes. Among equals that is the one that just came, so
// clients that reconnect do not keep pushing each other out.
absl::Status OpenCalls::LimitSubscriptions(Entry& entry) {
  if (subscriptions_ <= limits_.max_watches) return absl::OkStatus();
  std::vector<Entry*> newest_first;
  for (Entry* other : entries_) {
    if (other->subscription && other->aborted.ok()) newest_first.push_back(other);
  }
  std::ranges::reverse(newest_first);
  const absl::Status full = absl::ResourceExhaustedError(
      absl::StrCat("the server has its limit of ", limits_.max_watches,
                   " watches, and no client has more than this one; see --max-watches"));
  Entry& loser = FirstOfWhoHoldsMost(newest_first);
  if (&loser == &entry) return full;
  ++evicted_;
  Abort(loser, full);
  return absl::OkStatus();
}

absl::Status OpenCalls::LimitMethod(const Entry& entry) {
  const Method& method = *entry.method;
  const auto is_rival = [&](const Entry* other) {
    return other != &entry && other->method == &method && other->grant && other->aborted.ok();
  };
  if (std::ranges::count_if(entries_, is_rival) < method.max_open) return absl::OkStatus();
  const std::string limit =
      absl::StrCat("the server has its limit of ", method.max_open, " calls of ", method.name);
  const std::vector<Entry*> waiting = Waiting();
  const auto longest = std::ranges::find_if(waiting, is_rival);
  if (longest == waiting.end() || Clock::now() - (*longest)->since < kStall) {
    return absl::ResourceExhaustedError(limit + "; try again when one has ended");
  }
  Evict(**longest, limit);
  return absl::OkStatus();
}

void OpenCalls::LimitWaiting() {
  std::vector<Entry*> waiting = Waiting();
  std::erase_if(waiting, [](const Entry* entry) { return entry->subscription; });
  if (waiting.size() < 2) return;
  // Streams in use wait only for moments, and so are in the other half.
  waiting.resize(waiting.size() / 2);
  Evict(FirstOfWhoHoldsMost(waiting),
        absl::StrCat("the server has its limit of ", limits_.max_streams, " waiting streams"));
}

std::vector<Entry*> OpenCalls::Waiting() const {
  std::vector<Entry*> waiting;
  for (Entry* entry : entries_) {
    if (entry->state != State::kAtWork && entry->aborted.ok()) waiting.push_back(entry);
  }
  std::ranges::sort(waiting, {}, &Entry::since);
  return waiting;
}

void OpenCalls::Abort(Entry& entry, absl::Status status) {
  --CountOf(entry);
  entry.aborted = std::move(status);
  entry.since = Clock::now();
  entry.transport->Abort(entry.aborted);
  entry.turn.Signal();
}

void OpenCalls::Evict(Entry& entry, const std::string& reason) {
  const std::chrono::duration<double> waited = Clock::now() - entry.since;
  ++evicted_;
  Abort(entry, absl::ResourceExhaustedError(absl::StrFormat(
                   "%s, and ended this stream, which had been idle for %.1f s; call again", reason,
                   waited.count())));
}

int& OpenCalls::CountOf(const Entry& entry) {
  return entry.subscription ? subscriptions_ : threads_;
}

void OpenCalls::EndOverdue() {
  const Clock::time_point now = Clock::now();
  for (Entry* entry : entries_) {
    if (entry->state == State::kAtWork || now - entry->since < kStall) continue;
    if (!entry->aborted.ok()) {
      if (now - entry->since > 2 * kStall) entry->transport->Disconnect();
    } else if (entry->grant && !entry->grant->Validity().ok()) {
      Abort(*entry, entry->grant->Validity());
    }
  }
}

void OpenCalls::Patrol() {
  constexpr std::chrono::milliseconds kPeriod{100};
  while (true) {
    {
      const core::MutexLock lock(mutex_);
      if (!stopping_) stop_.WaitFor(mutex_, kPeriod);
      if (stopping_) return;
      EndOverdue();
    }
    CountPinned();
    // What was counted without asking may not fit. Asking for more sets off the reclaiming.
    if (budget().Used() > budget().limit()) {
      db::MemoryBudget::Share(budget(), db::MemoryBudget::Use::kScratch).Resize(1).IgnoreError();
    }
  }
}

}  // namespace warpkin::server
