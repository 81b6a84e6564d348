#include "server/db/cluster/router.h"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <set>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "server/db/cluster/side_by_side.h"
#include "server/db/local_shard.h"

namespace warpkin::server::db {
namespace {

using Standing = Member::Standing;

// Whether any other node would give this answer too.
bool IsFinal(const absl::Status& status) {
  return status.ok() || absl::IsInvalidArgument(status) || absl::IsNotFound(status) ||
         absl::IsFailedPrecondition(status) || absl::IsOutOfRange(status) ||
         absl::IsAborted(status);
}

absl::Status CheckInterruption(const Context& context) {
  return context.interruption() ? context.interruption()() : absl::OkStatus();
}

}  // namespace

absl::Status Router::WithSomeSet(absl::FunctionRef<absl::Status(int)> work) {
  {
    const core::MutexLock lock(mutex_);
    failures_.clear();
  }
  // The store may know of nodes that have only just come.
  for (const bool afresh : {false, true}) {
    members_ = afresh ? cluster_.ReadMembers(context_) : cluster_.KnownMembers();
    for (const int count : WholeSets()) {
      absl::Status status = work(count);
      if (IsFinal(status)) return status;
      WK_RETURN_IF_ERROR(CheckInterruption(context_));
      // While the set is still whole, the failure is not a node's.
      if (std::ranges::count(WholeSets(), count) > 0) return status;
    }
  }
  return WhyNoSetIsWhole();
}

absl::Status Router::AskEach(int count, std::vector<int> indexes, Question question) {
  if (indexes.size() == 1) return Ask(context_, {indexes.front(), count}, question);
  std::ranges::partition(indexes, [&](int index) { return index == FirstShard(count); });
  std::atomic<bool> failed = false;
  absl::Status failure;
  const auto interruption = [&] {
    return failed ? absl::CancelledError("another shard failed") : CheckInterruption(context_);
  };
  SideBySide(indexes.size(), [&](size_t i) {
    Context context(context_.catalog(), interruption);
    context.caller = context_.caller;
    absl::Status status = Ask(context, {indexes[i], count}, question);
    if (!status.ok() && !failed.exchange(true)) failure = std::move(status);
  });
  return failure;
}

absl::Status Router::AskAll(int count, Question question) {
  std::vector<int> indexes(count);
  std::iota(indexes.begin(), indexes.end(), 0);
  return AskEach(count, std::move(indexes), question);
}

absl::Status Router::Deal(
    int count, size_t items, absl::FunctionRef<int(size_t, int)> index_of,
    absl::FunctionRef<absl::Status(int, std::span<const size_t>, Shard&)> ask) {
  std::vector<std::vector<size_t>> dealt(count);
  std::vector<int> busy;
  for (size_t item = 0; item < items; ++item) {
    const int index = index_of(item, count);
    if (dealt[index].empty()) busy.push_back(index);
    dealt[index].push_back(item);
  }
  return AskEach(count, std::move(busy),
                 [&](int index, Shard& shard) { return ask(index, dealt[index], shard); });
}

int Router::FirstShard(int count) const {
  const ShardNumber own = members_.front().shard;
  return own.count == count ? own.index : static_cast<int>(turn_ % count);
}

std::vector<const Member*> Router::Replicas(ShardNumber shard) const {
  std::vector<const Member*> replicas;
  const core::MutexLock lock(mutex_);
  for (const Member& member : members_) {
    if (member.shard != shard || member.standing == Standing::kLoading) continue;
    if (!failures_.contains(member.address)) replicas.push_back(&member);
  }
  if (replicas.empty()) return replicas;
  std::ranges::sort(replicas, {}, [](const Member* one) { return std::pair(one->standing, one); });
  const auto best = std::ranges::count(replicas, replicas.front()->standing, &Member::standing);
  std::rotate(replicas.begin(), replicas.begin() + turn_ % best, replicas.begin() + best);
  return replicas;
}

std::vector<int> Router::WholeSets() const {
  struct Coverage {
    std::set<int> by_any;
    std::set<int> by_sound;
  };
  std::map<int, Coverage> sets;
  const core::MutexLock lock(mutex_);
  for (const Member& member : members_) {
    if (member.standing == Standing::kLoading || failures_.contains(member.address)) continue;
    Coverage& set = sets[member.shard.count];
    set.by_any.insert(member.shard.index);
    if (member.standing != Standing::kDoubtful) set.by_sound.insert(member.shard.index);
  }
  std::vector<int> counts;
  for (const auto& [count, set] : sets) {
    if (std::ssize(set.by_any) == count) counts.push_back(count);
  }
  std::ranges::sort(counts, {}, [&](int count) {
    const bool doubtful = std::ssize(sets[count].by_sound) < count;
    return std::tuple(doubtful, count != members_.front().shard.count, count);
  });
  return counts;
}

absl::Status Router::Ask(Context& context, ShardNumber shard, Question question) {
  for (const Member* node : Replicas(shard)) {
    absl::Status status = AskNode(context, *node, question);
    if (IsFinal(status)) return status;
    WK_RETURN_IF_ERROR(CheckInterruption(context));
    const core::MutexLock lock(mutex_);
    failures_[node->address] = std::move(status);
  }
  return absl::UnavailableError(absl::StrCat("shard ", shard.ToString(), " has no live node"));
}

absl::Status Router::AskNode(Context& context, const Member& node, Question question) {
  if (node.standing != Standing::kSelf) {
    return question(node.shard.index, *cluster_.peers().Open(context, node, head_));
  }
  if (!own_) {
    WK_ASSIGN_OR_RETURN(own_, cluster_.node().PartAt(context, head_.name, head_.version));
    context_.holdings().Add({head_.name, own_->version});
  }
  return question(node.shard.index, *cluster_.OwnShard(context, head_, *own_));
}

absl::Status Router::WhyNoSetIsWhole() const {
  ShardNumber lost{0, members_.front().shard.count};
  while (lost.index + 1 < lost.count && !Replicas(lost).empty()) ++lost.index;
  std::string message = absl::StrCat("shard ", lost.ToString(), " has no live node");
  const core::MutexLock lock(mutex_);
  for (const Member& member : members_) {
    if (member.shard != lost) continue;
    const auto failure = failures_.find(member.address);
    if (failure == failures_.end()) {
      absl::StrAppend(&message, "; ", member.address, " is still loading");
      continue;
    }
    // The node is live, and has refused.
    if (absl::IsResourceExhausted(failure->second)) return failure->second;
    absl::StrAppend(&message, "; ", member.address, ": ", failure->second.message());
  }
  return absl::UnavailableError(message);
}

}  // namespace warpkin::server::db
