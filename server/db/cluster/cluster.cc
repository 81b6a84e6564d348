#include "server/db/cluster/cluster.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "common/status_macros.h"
#include "server/db/cluster/shard_set.h"
#include "server/db/cluster/stand_ins.h"
#include "server/db/local_shard.h"

namespace warpkin::server::db {
namespace {

// A node renews its entry every second.
constexpr double kLongestSoundSilence = 4;

absl::Status Stopping() { return absl::UnavailableError("the node is stopping"); }

}  // namespace

// Lets the graph of this node's shard search all shards, with the key of the caller who needs it.
class Cluster::Whole final : public core::WholeCollection {
 public:
  Whole(Cluster& cluster, CollectionHead head, std::string authorization)
      : cluster_(cluster.weak_handle_),
        holds_(cluster.node_.holds()),
        hold_(holds_.Add(kLongestCallHold)),
        head_(std::move(head)),
        authorization_(std::move(authorization)) {}

  Stamp stamp() const override {
    return {head_.version.sequence, head_.version.token, holds_.Add(kLongestGraphHold)};
  }
  size_t size() const override { return head_.size; }

  core::Corpus NewCorpus() const override {
    const auto search = [this](Queries queries, const core::SearchOptions& options,
                               const core::Interruption& interruption) {
      return WithShards<std::vector<Answer>>(interruption, [&](ShardSet& shards, Cluster&) {
        return shards.Search(queries, options);
      });
    };
    return CorpusOf(size(), search, std::make_shared<StandIns>());
  }

  absl::StatusOr<std::optional<core::SeriesChanges>> ChangesElsewhere(
      const Stamp& other, core::Job& job) const override {
    const auto ask = [&](ShardSet& shards, Cluster& cluster) {
      return shards.ChangesOutside(cluster.node_.shard(),
                                   {head_.version.key, other.sequence, other.token});
    };
    absl::StatusOr<core::SeriesChanges> changes;
    job.Block([&] { changes = WithShards<core::SeriesChanges>(job.interruption(), ask); });
    if (changes.ok()) return std::optional(*std::move(changes));
    const bool unknown = absl::IsAborted(changes.status());
    if (unknown || absl::IsResourceExhausted(changes.status())) return std::nullopt;
    return changes.status();
  }

 private:
  template <class Result, class Ask>
  absl::StatusOr<Result> WithShards(const core::Interruption& interruption, const Ask& ask) const {
    const std::shared_ptr<Cluster> cluster = cluster_.lock();
    if (!cluster) return Stopping();
    Context context(cluster->catalog_, [&] {
      if (cluster->stopping_) return Stopping();
      return interruption ? interruption() : absl::OkStatus();
    });
    context.caller.authorization = authorization_;
    ShardSet shards(context, *cluster, head_);
    return ask(shards, *cluster);
  }

  const std::weak_ptr<Cluster> cluster_;
  const VersionHolds holds_;
  const VersionHolds::Hold hold_;
  const CollectionHead head_;
  const std::string authorization_;
};

Cluster::Cluster(Catalog& catalog, Node& node, Peers& peers)
    : catalog_(catalog), node_(node), peers_(peers) {
  const auto released = std::make_shared<std::promise<void>>();
  unused_ = released->get_future();
  handle_ = {this, [released](Cluster*) { released->set_value(); }};
  weak_handle_ = handle_;
}

Cluster::~Cluster() {
  stopping_ = true;
  handle_.reset();
  unused_.wait();
}

void Cluster::Join(std::string address) {
  address_ = std::move(address);
  node_.Announce(address_);
}

std::vector<Member> Cluster::KnownMembers() const { return MembersFrom(node_.KnownNodes()); }

std::vector<Member> Cluster::ReadMembers(const Context& context) const {
  absl::StatusOr<std::vector<NodeEntry>> table = node_.ReadNodes(context);
  return table.ok() ? MembersFrom(*std::move(table)) : KnownMembers();
}

std::vector<Member> Cluster::MembersFrom(std::vector<NodeEntry> table) const {
  using enum Member::Standing;
  std::vector<Member> members = {{{.address = address_, .shard = node_.shard(), .ready = true}}};
  for (NodeEntry& entry : table) {
    if (entry.address == address_) continue;
    Member::Standing standing = kSound;
    if (!entry.ready) {
      standing = kLoading;
    } else if (entry.silent_seconds > kLongestSoundSilence || peers_.IsSuspect(entry.address)) {
      standing = kDoubtful;
    }
    members.push_back({std::move(entry), standing});
  }
  return members;
}

std::unique_ptr<LocalShard> Cluster::OwnShard(Context& context, const CollectionHead& head,
                                              Part part) {
  core::WholeCollectionPtr whole;
  if (node_.shard().count > 1) {
    whole = std::make_shared<Whole>(*this, head, context.caller.authorization);
  }
  return std::make_unique<LocalShard>(context, std::move(part.collection), std::move(part.version),
                                      std::move(whole));
}

}  // namespace warpkin::server::db
