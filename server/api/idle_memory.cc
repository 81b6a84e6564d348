// The part of OpenCalls that counts the memory of waiting calls, and takes it back at need.
#include <algorithm>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "server/api/open_calls.h"
#include "server/db/catalog.h"

namespace warpkin::server {
namespace {

using Entry = OpenCalls::Entry;
using Shortage = db::MemoryBudget::Shortage;

// A write loses all that it has sent, so its source may pause for longer than a reader.
constexpr std::chrono::seconds kWriteStall{5};

// Calls that wait for less are in use, and counting their pins would only take time.
constexpr std::chrono::milliseconds kLeastWaitToCount{20};

size_t StagedBytes(const Entry& entry) {
  return entry.holdings == nullptr ? 0 : entry.holdings->staged_bytes.load();
}

// What ending the call would do against `shortage`.
size_t BytesToGain(const Entry& entry, const Shortage& shortage) {
  if (shortage.data_bytes > 0) return StagedBytes(entry);
  if (entry.holdings == nullptr) return entry.reply_bytes;
  return StagedBytes(entry) + entry.holdings->scratch_bytes + entry.reply_bytes +
         entry.pinned_bytes;
}

}  // namespace

bool OpenCalls::AllowsReply(size_t bytes) {
  constexpr size_t kLeastRoom = size_t{16} << 20;
  const size_t room = std::max(budget().limit() / 8, kLeastRoom);
  const core::MutexLock lock(mutex_);
  for (const Entry* entry : entries_) bytes += entry->reply_bytes;
  if (bytes <= room) return true;
  // Calls that have been ended keep their replies for a moment, so they cannot make way for all.
  return EvictFor({.bytes = bytes - room}, /*may_wait=*/false) && bytes <= 2 * room;
}

void OpenCalls::CountPinned() {
  const core::MutexLock counting(pinned_mutex_);
  std::vector<db::Pin> pins;
  std::vector<const Entry*> holders;  // Of each pin. They may end while the pins are counted.
  {
    const core::MutexLock lock(mutex_);
    const Clock::time_point now = Clock::now();
    for (const Entry* entry : entries_) {
      if (entry->state == State::kAtWork || entry->holdings == nullptr) continue;
      if (entry->pinned_bytes == 0 && now - entry->since < kLeastWaitToCount) continue;
      for (db::Pin& pin : entry->holdings->pins()) pins.push_back(std::move(pin));
      holders.resize(pins.size(), entry);
    }
  }
  const db::PinnedBytes bytes = db::CountPinned(catalog_, pins);
  pinned_.Set(bytes.total);
  if (pins.empty()) return;
  absl::flat_hash_map<const Entry*, size_t> by_holder;
  for (size_t i = 0; i < pins.size(); ++i) by_holder[holders[i]] += bytes.each[i];
  const core::MutexLock lock(mutex_);
  for (Entry* entry : entries_) entry->pinned_bytes = by_holder[entry];
}

void OpenCalls::Reclaim(db::MemoryBudget::Attempt attempt) {
  constexpr int kMostWaiting = 16;
  constexpr std::chrono::seconds kLongest{2};
  constexpr std::chrono::milliseconds kPoll{10};
  const Clock::time_point start = Clock::now();
  while (Clock::now() - start < kLongest) {
    CountPinned();
    const Shortage shortage = attempt();
    if (shortage.bytes == 0) return;
    const core::MutexLock lock(mutex_);
    EndOverdue();
    // Each of those that wait may hold a message that is not counted yet.
    const bool may_wait = Clock::now() - start <= kStall + kPoll && reclaiming_ < kMostWaiting;
    if (!EvictFor(shortage, may_wait)) return;
    ++reclaiming_;
    aborted_call_ended_.WaitFor(mutex_, kPoll);
    --reclaiming_;
  }
}

// Returns whether memory may come free: from calls that are ending, or if `may_wait`, from those
// that may yet turn out to have stalled. It ends none if that could not be enough.
bool OpenCalls::EvictFor(const Shortage& shortage, bool may_wait) {
  const size_t needed = shortage.data_bytes > 0 ? shortage.data_bytes : shortage.bytes;
  size_t coming = 0;
  for (const Entry* entry : entries_) {
    if (!entry->aborted.ok()) coming += BytesToGain(*entry, shortage);
  }
  std::vector<Entry*> stalled;
  std::vector<Claim> claims;
  size_t of_stalled = 0;
  size_t of_others = 0;
  for (Entry* entry : Waiting()) {
    const size_t bytes = BytesToGain(*entry, shortage);
    if (bytes == 0 || entry->state != State::kWaitsForCaller) continue;
    const Clock::duration waited = Clock::now() - entry->since;
    if (StagedBytes(*entry) > entry->pinned_bytes && waited < kWriteStall) continue;
    if (waited < kStall) {
      of_others += bytes;
      continue;
    }
    of_stalled += bytes;
    stalled.push_back(entry);
    claims.push_back({entry->caller, bytes});
  }
  if (coming + of_stalled < needed) return may_wait && coming + of_stalled + of_others >= needed;
  while (coming < needed) {
    const auto loser = static_cast<std::ptrdiff_t>(FirstOfHeaviest(claims));
    coming += claims[loser].weight;
    Evict(*stalled[loser], "the server needs memory");
    claims.erase(claims.begin() + loser);
    stalled.erase(stalled.begin() + loser);
  }
  return true;
}

}  // namespace warpkin::server
