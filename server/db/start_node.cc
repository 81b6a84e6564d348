// The node's threads: one attends to the store, one catches up, and one purges.
#include "server/db/start_node.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <thread>
#include <utility>

#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "server/db/errors.h"
#include "server/db/follower.h"
#include "server/db/upkeep.h"

namespace warpkin::server::db {
namespace {

constexpr double kHeartbeatSeconds = 1;
constexpr double kCutOffSeconds = 4;  // Without a heartbeat.
constexpr double kPurgeSeconds = 10;
constexpr std::chrono::seconds kKeepVersions{60};
constexpr std::chrono::milliseconds kPause{100};

// Whether catching up cannot succeed until somebody acts.
bool IsLasting(const absl::Status& status) {
  return absl::IsResourceExhausted(status) || absl::IsDataLoss(status);
}

class StoreNode final : public Node {
 public:
  StoreNode(Catalog& catalog, SharedStore& store, ShardNumber shard)
      : catalog_(catalog), store_(store), shard_(shard), follower_(catalog, store, shard) {
    catalog_.set_node(this);
    following_.Add("follow the store", [this](const auto& stop) { return Follow(stop); });
    purging_.Add("purge the store", [this](const auto& stop) { return Purge(stop); });
    attendant_ = std::thread([this] { AttendUntilStopped(); });
  }

  ~StoreNode() override {
    catalog_.upkeep().Stop();
    Leave();
    stopping_ = true;
    attendant_.join();
    following_.Stop();
    purging_.Stop();
    catalog_.set_node(nullptr);
  }

  ShardNumber shard() const override { return shard_; }
  SharedStore& store() override { return store_; }

  absl::Status Load(const core::Interruption& interruption) override {
    // An outage of the store delays the start, and loses nothing that is loaded.
    while (true) {
      const absl::Status status = LoadOnce(interruption);
      if (status.ok()) break;
      if (!absl::IsUnavailable(status) && !absl::IsAborted(status)) return status;
      std::this_thread::sleep_for(kPause);
    }
    ready_ = true;
    const core::MutexLock lock(announcing_);
    if (!address_.empty()) store_.Announce(Entry(), interruption).IgnoreError();
    following_.Start();
    purging_.Start();
    return absl::OkStatus();
  }

  absl::StatusOr<CollectionHead> ReadHead(const Context& context,
                                          const std::string& name) override {
    WK_RETURN_IF_ERROR(ValidateName(name));
    WK_ASSIGN_OR_RETURN(auto head, store_.ReadHead(name, context.interruption()));
    if (!head) return NoSuchCollection(name);
    return *std::move(head);
  }

  absl::StatusOr<std::vector<CollectionHead>> ReadHeads(const Context& context) override {
    return store_.ReadHeads(context.interruption());
  }

  absl::StatusOr<Part> PartAt(Context& context, const std::string& name,
                              const VersionId& version) override {
    // A node that is cut off from the store still answers pings, so it must give up by itself for a
    // replica to be asked. The store may be back before the heartbeat is, so it first gets a try.
    const Stopwatch waited;
    const core::Interruption stop = [&]() -> absl::Status {
      if (waited.Seconds() > kHeartbeatSeconds) WK_RETURN_IF_ERROR(CheckContact());
      return context.interruption() ? context.interruption()() : absl::OkStatus();
    };
    return follower_.PartAt(name, version, stop);
  }

  absl::StatusOr<Part> WholeAt(Context& context, const CollectionHead& head) override {
    return follower_.WholeAt(context, head);
  }

  Lag lag() const override {
    Lag lag{.trouble = follower_.trouble()};
    const core::MutexLock lock(mutex_);
    lag.collections = std::ssize(behind_);
    for (const auto& [name, behind] : behind_)
      lag.seconds = std::max(lag.seconds, behind.since.Seconds());
    if (contact_.ok()) return lag;
    lag.seconds = std::max(lag.seconds, since_contact_.Seconds());
    lag.trouble = contact_;
    return lag;
  }

  void Announce(std::string address) override {
    const core::MutexLock lock(announcing_);
    address_ = std::move(address);
  }

  void Leave() override {
    const Stopwatch waited;
    const auto impatient = [&] {
      return waited.Seconds() < 1 ? absl::OkStatus() : absl::DeadlineExceededError("");
    };
    const core::MutexLock lock(announcing_);
    if (!address_.empty()) store_.Leave(std::exchange(address_, ""), impatient).IgnoreError();
  }

  absl::StatusOr<std::vector<NodeEntry>> ReadNodes(const Context& context) override {
    WK_ASSIGN_OR_RETURN(auto nodes, store_.ReadNodes(context.interruption()));
    const core::MutexLock lock(mutex_);
    return nodes_ = std::move(nodes);
  }

  std::vector<NodeEntry> KnownNodes() const override {
    const core::MutexLock lock(mutex_);
    return nodes_;
  }

 private:
  struct Behind {
    Stopwatch since;
    bool noted_again = false;  // Since catching up began.
  };

  NodeEntry Entry() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(announcing_) {
    const Follower::Usage usage = follower_.usage();
    return {.address = address_,
            .shard = shard_,
            .ready = ready_,
            .memory_bytes = usage.memory_bytes,
            .memory_budget_bytes = catalog_.budget().limit(),
            .applied_bytes = usage.applied_bytes,
            .lag_seconds = std::max(lag().seconds, holds().Seconds())};
  }

  absl::Status LoadOnce(const core::Interruption& interruption) {
    if (interruption) WK_RETURN_IF_ERROR(interruption());
    WK_ASSIGN_OR_RETURN(const auto heads, store_.ReadHeads(interruption));
    Note(follower_.Outdated(heads));
    return CatchUpOnAll(interruption);
  }

  void Note(const std::vector<std::string>& names) {
    if (names.empty()) return;
    const core::MutexLock lock(mutex_);
    for (const std::string& name : names) behind_[name].noted_again = true;
    following_.Wake();
  }

  absl::Status CatchUpOnAll(const core::Interruption& stop) {
    std::vector<std::string> names;
    {
      const core::MutexLock lock(mutex_);
      for (auto& [name, behind] : behind_) {
        names.push_back(name);
        behind.noted_again = false;
      }
    }
    const Stopwatch began;
    absl::Status first_error;
    for (const std::string& name : names) {
      const absl::Status status = follower_.CatchUp(name, stop);
      if (absl::IsUnavailable(status) || absl::IsCancelled(status)) return status;
      if (!status.ok() && !IsLasting(status)) {
        first_error.Update(status);
        continue;
      }
      const core::MutexLock lock(mutex_);
      behind_[name].since = began;
      if (!behind_[name].noted_again) behind_.erase(name);
    }
    return first_error;
  }

  absl::Status Follow(const core::Interruption& stop) {
    follower_.ForgetUnused();
    const absl::Status status = CatchUpOnAll(stop);
    // The next round mends the first, and the attendant reports the second.
    if (!status.ok() && !absl::IsAborted(status) && !absl::IsUnavailable(status)) return status;
    return follower_.trouble();
  }

  // After an outage, the other nodes first get time to say how far they are behind.
  absl::Status Purge(const core::Interruption& stop) {
    {
      const core::MutexLock lock(mutex_);
      if (!contact_.ok()) since_purge_ = {};
      if (since_purge_.Seconds() < kPurgeSeconds) return absl::OkStatus();
      since_purge_ = {};
    }
    return store_.Purge(kKeepVersions, stop);
  }

  void AttendUntilStopped() {
    const core::Interruption stop = [this] {
      return stopping_ ? absl::CancelledError("the node is stopping") : absl::OkStatus();
    };
    while (true) {
      const absl::Status status = Attend(stop);
      if (stopping_) return;
      NoteContact(status);
      std::this_thread::sleep_for(kPause);
    }
  }

  absl::Status Attend(const core::Interruption& stop) {
    WK_ASSIGN_OR_RETURN(const std::unique_ptr<Presence> presence, store_.Attend(stop));
    while (true) {
      WK_RETURN_IF_ERROR(Heartbeat(*presence));
      for (const Stopwatch waited; waited.Seconds() < kHeartbeatSeconds;) {
        WK_RETURN_IF_ERROR(stop());
        WK_ASSIGN_OR_RETURN(const auto names, presence->AwaitCommits(kPause));
        Note(names);
      }
    }
  }

  // Comparing versions finds the commits whose notification was lost.
  absl::Status Heartbeat(Presence& presence) {
    WK_ASSIGN_OR_RETURN(const auto heads, presence.ReadVersions());
    Note(follower_.Outdated(heads));
    const core::MutexLock announcing(announcing_);
    WK_ASSIGN_OR_RETURN(auto nodes, presence.Heartbeat(Entry()));
    NoteContact(absl::OkStatus());
    const core::MutexLock lock(mutex_);
    nodes_ = std::move(nodes);
    return absl::OkStatus();
  }

  absl::Status CheckContact() const {
    const core::MutexLock lock(mutex_);
    if (since_contact_.Seconds() < kCutOffSeconds) return absl::OkStatus();
    return absl::UnavailableError("the node is behind, and cannot reach the store");
  }

  void NoteContact(const absl::Status& status) {
    const core::MutexLock lock(mutex_);
    if (contact_.ok() && !status.ok()) spdlog::warn("{}", std::string(status.message()));
    if (!contact_.ok() && status.ok()) {
      spdlog::info("the store answers again");
      for (auto& [name, behind] : behind_) behind.since = since_contact_;
    }
    contact_ = status;
    if (status.ok()) since_contact_ = {};
  }

  Catalog& catalog_;
  SharedStore& store_;
  const ShardNumber shard_;
  Follower follower_;
  std::atomic<bool> ready_ = false;
  std::atomic<bool> stopping_ = false;

  // Held while the entry is written, so that none is written after Leave. Take it before `mutex_`.
  core::Mutex announcing_;
  std::string address_ ABSL_GUARDED_BY(announcing_);

  mutable core::Mutex mutex_;
  std::map<std::string, Behind> behind_ ABSL_GUARDED_BY(mutex_);
  std::vector<NodeEntry> nodes_ ABSL_GUARDED_BY(mutex_);
  absl::Status contact_ ABSL_GUARDED_BY(mutex_);
  Stopwatch since_contact_ ABSL_GUARDED_BY(mutex_);
  Stopwatch since_purge_ ABSL_GUARDED_BY(mutex_);

  Upkeep following_;
  Upkeep purging_;
  std::thread attendant_;
};

}  // namespace

std::unique_ptr<Node> StartNode(Catalog& catalog, SharedStore& store, ShardNumber shard) {
  return std::make_unique<StoreNode>(catalog, store, shard);
}

}  // namespace warpkin::server::db
