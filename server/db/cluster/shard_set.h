#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "server/db/cluster/router.h"
#include "server/db/cluster/stand_ins.h"
#include "server/db/shard.h"

namespace warpkin::server::db {

// All shards of a collection, which together answer as one server would. A primitive is
// UNAVAILABLE if a shard has no live node. Each waits for other nodes, so call it outside a compute
// slot.
class ShardSet final : public Shard {
 public:
  ShardSet(Context& context, Cluster& cluster, CollectionHead head)
      : context_(context),
        hold_(cluster.node().holds().Add(kLongestCallHold)),
        head_(std::move(head)),
        router_(context, cluster, head_) {}

  absl::StatusOr<std::vector<ItemInfo>> List(const core::Filter& filter, std::string_view after,
                                             size_t limit) override;
  absl::StatusOr<core::SeriesPtr> Fetch(std::string_view id) override;
  absl::StatusOr<std::vector<core::SeriesPtr>> Fetch(const Selection& selection) override;
  absl::StatusOr<std::vector<Answer>> Search(Queries queries,
                                             const core::SearchOptions& options) override;
  absl::Status Distances(const DistanceSpec& distance, Queries rows, Queries columns,
                         const ProgressWriter& progress,
                         Sink<std::span<const double>> take) override;
  absl::StatusOr<ReadyGraph> ObtainGraph(const core::Comparison& comparison, size_t s,
                                         const ProgressWriter& progress) override;
  absl::StatusOr<core::ListTies> CountTies(const core::Comparison& comparison, size_t s) override;
  absl::StatusOr<std::vector<Answer>> SnnSearch(const core::Snn& snn, Queries queries,
                                                const core::SearchOptions& options) override;
  absl::StatusOr<core::SeriesChanges> ChangesSince(const VersionId& other) override;
  absl::StatusOr<LocatedRange> Locate(const RecordingRange& range) override;
  absl::StatusOr<Points> Read(std::string_view id, int64_t start, int count) override;
  absl::StatusOr<RecordingOutline> Outline(const RecordingRange& range, int pixels) override;
  absl::StatusOr<std::vector<Matches>> Find(std::span<const Pattern> patterns,
                                            const core::SearchOptions& options,
                                            const core::FindOptions& find_options) override;
  absl::StatusOr<ProfilePart> DistanceProfile(std::string_view id, const core::SearchRange& range,
                                              int most_starts, core::ValuesView pattern,
                                              const core::Comparison& comparison) override;
  absl::StatusOr<std::vector<RecordingState>> ListChanged(const core::Filter& filter,
                                                          int64_t since) override;
  absl::StatusOr<WatchReports> Advance(const core::Watcher& watcher,
                                       std::span<const WatchLeg> legs) override;

  const CollectionHead& head() const { return head_; }

  // Gets these series at once, in place of the last that it got. Fetch then has each at hand.
  absl::Status Prefetch(std::span<const std::string_view> ids);

  // ChangesSince, but for the series that `shard` holds.
  absl::StatusOr<core::SeriesChanges> ChangesOutside(std::optional<ShardNumber> shard,
                                                     const VersionId& other);

  // It borrows this set.
  core::Corpus NewCorpus(std::shared_ptr<StandIns> stand_ins = std::make_shared<StandIns>());

 private:
  using SeriesById = absl::flat_hash_map<std::string_view, core::SeriesPtr>;

  absl::StatusOr<SeriesById> FetchByIds(std::span<const std::string_view> ids);
  absl::StatusOr<std::vector<double>> PrimaryDistances(const core::Comparison& comparison,
                                                       Queries rows, Queries columns);
  absl::Status SnnDistances(const core::Comparison& comparison, const core::Snn& snn, Queries rows,
                            Queries columns, Sink<std::span<const double>> take);

  Context& context_;
  const VersionHolds::Hold hold_;
  const CollectionHead head_;
  Router router_;
  absl::flat_hash_map<std::string, core::SeriesPtr> prefetched_;  // Null for an unknown id.
};

}  // namespace warpkin::server::db
