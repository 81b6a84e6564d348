#pragma once

#include <utility>
#include <vector>

#include "server/db/collection.h"
#include "server/db/shard.h"

namespace warpkin::server::db {

// A shard in this process's memory. It is where the database calls the engine's searches, and where
// their pointers into a version become results that own their ids.
class LocalShard final : public Shard {
 public:
  // `whole` is null if the version holds all of the collection.
  LocalShard(Context& context, CollectionPtr collection, VersionPtr version,
             core::WholeCollectionPtr whole = nullptr)
      : context_(context),
        collection_(std::move(collection)),
        version_(std::move(version)),
        whole_(std::move(whole)) {}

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
  absl::StatusOr<std::vector<Answer>> SnnSearch(const core::Snn& snn, Queries queries,
                                                const core::SearchOptions& options) override;
  absl::StatusOr<core::ListTies> CountTies(const core::Comparison& comparison, size_t s) override;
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

  // Like Fetch, for series or recordings and without their values.
  absl::StatusOr<std::vector<ItemInfo>> Select(const Selection& selection);

  Collection& collection() const { return *collection_; }
  const Version& version() const { return *version_; }
  const core::Snapshot& snapshot() const { return version_->series(); }

  // The series or recordings of all shards.
  size_t collection_size() const { return whole_ ? whole_->size() : version_->size(); }

  // The one that ObtainGraph kept last.
  const core::Graph& graph() const { return *graph_; }

 private:
  absl::Status KeepGraph(const core::Comparison& comparison, size_t s);
  absl::StatusOr<std::vector<Answer>> SnnSearchFromNeighborhoods(const core::Snn& snn,
                                                                 Queries queries,
                                                                 const core::SearchOptions& options,
                                                                 core::Job& job) const;
  absl::Status PrimaryDistances(const core::Comparison& comparison, Queries rows, Queries columns,
                                Sink<std::span<const double>> take);
  absl::Status SnnDistances(const core::Comparison& comparison, const core::Snn& snn, Queries rows,
                            Queries columns, const ProgressWriter& progress,
                            Sink<std::span<const double>> take);

  Context& context_;
  const CollectionPtr collection_;
  const VersionPtr version_;
  const core::WholeCollectionPtr whole_;
  core::GraphPtr graph_;
};

// The engine's form of queries. It borrows from them.
core::Query ForEngine(const Query& query);
std::vector<core::Query> ForEngine(Queries queries);

absl::StatusOr<std::vector<Answer>> WithOwnIds(const std::vector<core::Answer>& found,
                                               core::Job& job);

}  // namespace warpkin::server::db
