#include "server/db/follower.h"

#include <algorithm>
#include <memory>

#include "absl/strings/str_format.h"
#include "common/status_macros.h"
#include "core/index/preparation.h"
#include "core/series/validate.h"
#include "server/db/compaction.h"

namespace warpkin::server::db {
namespace {

constexpr size_t kMostRecent = 8;
constexpr double kRecentSeconds = 1;
constexpr double kRefusalSeconds = 60;

absl::Status OverBudget(const std::string& subject, ShardNumber shard, size_t limit) {
  return absl::ResourceExhaustedError(
      absl::StrFormat("shard %s of %s exceeds its node's memory budget of %.1f MiB. Delete data, "
                      "raise --memory-budget, or use more shards",
                      shard.ToString(), subject, static_cast<double>(limit) / (1 << 20)));
}

}  // namespace

absl::Status Follower::CatchUp(const std::string& name, const core::Interruption& stop) {
  WK_RETURN_IF_ERROR(ReclaimGrantedRoom(catalog_, stop));
  WK_ASSIGN_OR_RETURN(const auto edit, catalog_.BeginLocalEdit(name, stop));
  WK_ASSIGN_OR_RETURN(const std::optional<CollectionHead> head, store_.ReadHead(name, stop));
  if (head) return Advance(name, head->version, stop);
  Unload(name, /*dropped=*/true);
  return absl::OkStatus();
}

absl::StatusOr<Part> Follower::PartAt(const std::string& name, const VersionId& version,
                                      const core::Interruption& stop) {
  const auto is_behind = [&] {
    const std::optional<Base> held = FindBase(name);
    return !held || held->id.key != version.key || held->id.sequence < version.sequence;
  };
  if (is_behind()) {
    WK_ASSIGN_OR_RETURN(const auto edit, catalog_.BeginLocalEdit(name, stop));
    if (is_behind()) WK_RETURN_IF_ERROR(Advance(name, version, stop));
  }
  for (bool caught_up = false;; caught_up = true) {
    const std::optional<Base> base = FindBase(name, &version);
    if (base && base->id == version) return base->part;
    absl::StatusOr<std::pair<CollectionHead, Version>> built = absl::OutOfRangeError("");
    if (base) built = Build(name, shard_, base, version, nullptr, stop);
    if (built.ok()) {
      const auto earlier = std::make_shared<const Version>(std::move(built->second));
      const core::MutexLock lock(mutex_);
      if (const auto held = held_.find(name); held != held_.end())
        Keep(held->second, version, earlier);
      return Part{base->part.collection, earlier};
    }
    if (!absl::IsOutOfRange(built.status())) return built.status();
    if (caught_up) return absl::AbortedError("the collection has changed meanwhile; try again");
    // What is here is not in the store: a failover has lost it.
    WK_RETURN_IF_ERROR(CatchUp(name, stop));
  }
}

absl::StatusOr<Part> Follower::WholeAt(Context& context, const CollectionHead& head) {
  if (shard_.count == 1) return PartAt(head.name, head.version, context.interruption());
  const auto scratch = context.Scratch(head.EstimateBytes());
  if (!scratch.ok()) {
    return absl::ResourceExhaustedError(
        absl::StrFormat("this call needs all of collection %s on one node, and %s",
                        core::Quoted(head.name), scratch.status().message()));
  }
  WK_ASSIGN_OR_RETURN(auto built,
                      Build(head.name, {}, {}, head.version, nullptr, context.interruption()));
  auto copy = std::make_shared<Collection>(head.name, std::move(built.second), catalog_.scheduler(),
                                           catalog_.budget());
  return Part{copy, copy->Current()};
}

std::optional<Follower::Base> Follower::FindBase(const std::string& name, const VersionId* wanted) {
  const core::MutexLock lock(mutex_);
  const auto found = held_.find(name);
  if (found == held_.end()) return std::nullopt;
  Held& held = found->second;
  Recent* best = nullptr;
  // Going forwards is cheaper than going back.
  if (wanted != nullptr && wanted->sequence < held.head.version.sequence) {
    for (Recent& recent : held.recent) {
      if (recent.id.sequence > wanted->sequence) continue;
      if (best == nullptr || recent.id.sequence > best->id.sequence) best = &recent;
    }
  }
  if (best == nullptr)
    return Base{held.head.version, {held.collection, held.collection->Current()}};
  if (best->id == *wanted) best->unused = {};
  return Base{best->id, {held.collection, best->version}};
}

void Follower::Keep(Held& held, const VersionId& id, VersionPtr version) {
  if (id.key != held.head.version.key) return;
  held.recent.push_back({id, std::move(version)});
  if (held.recent.size() > kMostRecent) held.recent.pop_front();
}

absl::Status Follower::Advance(const std::string& name, const VersionId& to,
                               const core::Interruption& stop) {
  std::optional<Base> base = FindBase(name);
  if (!base) return Reload(name, to, stop);
  if (base->id == to) return absl::OkStatus();
  auto built = Build(name, shard_, base, to, AdmitToShard(name), stop);
  if (built.ok()) {
    Publish(std::move(built->first), std::move(built->second));
    return absl::OkStatus();
  }
  // Without what was deleted meanwhile, the shard may yet fit.
  if (!absl::IsOutOfRange(built.status()) && !absl::IsResourceExhausted(built.status())) {
    return built.status();
  }
  const bool dropped = base->id.key != to.key;
  base.reset();
  Unload(name, dropped);
  return Reload(name, to, stop);
}

absl::Status Follower::Reload(const std::string& name, const VersionId& to,
                              const core::Interruption& stop) {
  WK_ASSIGN_OR_RETURN(const std::optional<CollectionHead> latest, store_.ReadHead(name, stop));
  Refusal refusal{.key = to.key,
                  .estimate = latest ? latest->EstimateBytes() : 0,
                  .others_bytes = usage().memory_bytes};
  {
    const core::MutexLock lock(mutex_);
    const auto earlier = refusals_.find(name);
    if (earlier != refusals_.end() && earlier->second.age.Seconds() < kRefusalSeconds &&
        earlier->second.key == refusal.key && earlier->second.estimate <= refusal.estimate &&
        earlier->second.others_bytes <= refusal.others_bytes) {
      return earlier->second.status;
    }
  }
  auto built = Build(name, shard_, {}, to, AdmitToShard(name), stop);
  refusal.status = built.status();
  if (built.ok()) {
    Publish(std::move(built->first), std::move(built->second));
  } else if (absl::IsResourceExhausted(refusal.status) || absl::IsDataLoss(refusal.status)) {
    const core::MutexLock lock(mutex_);
    refusals_[name] = refusal;
  }
  return refusal.status;
}

void Follower::Publish(CollectionHead head, Version version) {
  const std::string name = head.name;
  const int64_t sequence = head.version.sequence;
  std::deque<Recent> replaced;  // Freed outside the lock.
  {
    const core::MutexLock lock(mutex_);
    refusals_.erase(name);
    Held& held = held_[name];
    if (held.collection) {
      replaced = held.recent;
      Keep(held, held.head.version, held.collection->Current());
      held.collection->Publish(std::move(version));
    } else {
      held.collection = catalog_.Add(name, std::move(version));
    }
    held.head = std::move(head);
  }
  catalog_.listeners().Tell({.collection = name, .sequence = sequence});
}

void Follower::Unload(const std::string& name, bool dropped) {
  std::map<std::string, Held>::node_type held;
  {
    const core::MutexLock lock(mutex_);
    refusals_.erase(name);
    held = held_.extract(name);
    catalog_.Remove(name);
  }
  if (!held || !dropped) return;
  const int64_t sequence = held.mapped().head.version.sequence + 1;
  catalog_.listeners().Tell({.collection = name, .sequence = sequence, .dropped = true});
}

absl::StatusOr<std::pair<CollectionHead, Version>> Follower::Build(
    const std::string& name, ShardNumber shard, const std::optional<Base>& base,
    const VersionId& to, const AdmitBytes& admit, const core::Interruption& stop) {
  ChangesRequest request{.collection = name, .shard = shard, .to = to, .admit = admit};
  if (base) {
    request.from = base->id;
    request.find = [&](std::string_view id) { return base->part.version->recordings().Find(id); };
  }
  WK_ASSIGN_OR_RETURN(Changes changes, store_.ReadChanges(request, stop));
  const CollectionHead head = changes.head;
  const Version start = base ? *base->part.version : Version::Hollow(head);
  // The change is committed, so the second index that it takes for a while is never refused.
  MemoryBudget::Share second_index(catalog_.budget(), MemoryBudget::Use::kScratch);
  if (head.kind == CollectionKind::kSeries &&
      !core::PrepareAlike(start.settings(), head.settings)) {
    second_index.Set(start.MemoryBytes() / 2);
  }
  Context context(catalog_, stop);
  context.set_traffic(core::Traffic::kWrites);
  WK_ASSIGN_OR_RETURN(Version next, context.Compute([&](core::Job& job) {
    return start.With(std::move(changes), catalog_.budget().segment_bytes(), job);
  }));
  return std::pair(head, std::move(next));
}

// Writes are refused at the budget, by an estimate. A node goes a quarter further, so that it
// can hold whatever was committed.
AdmitBytes Follower::AdmitToShard(const std::string& name) const {
  const size_t limit = catalog_.budget().limit();
  return [name, limit, shard = shard_, used = usage().memory_bytes](size_t bytes) mutable {
    used += bytes;
    if (used <= limit + limit / 4) return absl::OkStatus();
    return OverBudget("collection " + core::Quoted(name), shard, limit);
  };
}

std::vector<std::string> Follower::Outdated(const std::vector<CollectionHead>& heads) const {
  const core::MutexLock lock(mutex_);
  std::map<std::string, VersionId> here;
  for (const auto& [name, refusal] : refusals_) here[name] = {};
  for (const auto& [name, held] : held_) here[name] = held.head.version;
  std::vector<std::string> outdated;
  for (const CollectionHead& head : heads) {
    const auto version = here.extract(head.name);
    if (!version || version.mapped() != head.version) outdated.push_back(head.name);
  }
  for (const auto& [name, version] : here) outdated.push_back(name);
  return outdated;
}

void Follower::ForgetUnused() {
  std::vector<VersionPtr> unused;  // Freed outside the lock.
  const core::MutexLock lock(mutex_);
  for (auto& [name, held] : held_) {
    std::erase_if(held.recent, [&](const Recent& recent) {
      if (recent.unused.Seconds() < kRecentSeconds) return false;
      unused.push_back(recent.version);
      return true;
    });
  }
}

Follower::Usage Follower::usage() const {
  Usage usage;
  const core::MutexLock lock(mutex_);
  for (const auto& [name, held] : held_) {
    const VersionPtr version = held.collection->Current();
    usage.memory_bytes += version->MemoryBytes();
    if (version->kind() == CollectionKind::kSeries)
      usage.memory_bytes -= version->series().DeadBytes();
    usage.applied_bytes += held.head.EstimateBytes();
  }
  return usage;
}

absl::Status Follower::trouble() const {
  const size_t limit = catalog_.budget().limit();
  const bool over = usage().memory_bytes > limit;
  const core::MutexLock lock(mutex_);
  if (!refusals_.empty()) return refusals_.begin()->second.status;
  return over ? OverBudget("all collections", shard_, limit) : absl::OkStatus();
}

}  // namespace warpkin::server::db
