#include "core/snn/graph.h"

#include <utility>

#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "core/index/preparation.h"
#include "core/index/segment.h"
#include "core/snn/distance.h"
#include "core/snn/graph_editor.h"

namespace warpkin::core {
namespace {

// An added series also needs a wide range search, so it costs about as much as this many lists.
constexpr size_t kListsPerAddedSeries = 6;

// In the index's order, where like series stand together: consecutive searches then read the same
// blocks, and neighbours get close ids.
std::vector<const Series*> InIndexOrder(const Snapshot& snapshot) {
  std::vector<const Series*> series;
  series.reserve(snapshot.size());
  for (const Snapshot::LiveSegment& entry : snapshot.segments()) {
    entry.live->ForEach([&](int row) { series.push_back(entry.segment->series(row).get()); });
  }
  return series;
}

}  // namespace

Graph::Graph(Snapshot snapshot, const Comparison& comparison, size_t s)
    : snapshot_(std::move(snapshot)), comparison_(comparison), s_(s) {
  for (size_t i = 0; i < kIdBuckets; ++i) ids_.Append();
}

absl::StatusOr<GraphPtr> Graph::Build(const Snapshot& snapshot, const Comparison& comparison,
                                      size_t s, const Progress& progress, SearchStats& stats,
                                      Job& job, const WholeCollection* whole) {
  GraphEditor editor(Graph(snapshot, comparison, s), snapshot, whole, stats, job);
  WK_ASSIGN_OR_RETURN(const std::vector<NodeId> nodes, editor.Add(InIndexOrder(snapshot)));
  WK_RETURN_IF_ERROR(editor.SearchLists(nodes, progress));
  return std::move(editor).Finish();
}

absl::StatusOr<GraphPtr> Graph::CatchUp(const Snapshot& next, const Progress& progress,
                                        SearchStats& stats, Job& job,
                                        const WholeCollection* whole) const {
  const auto build = [&] { return Build(next, comparison_, s_, progress, stats, job, whole); };
  if (!PrepareAlike(next.settings(), snapshot_.settings())) return build();
  std::optional<SeriesChanges> elsewhere = SeriesChanges();
  if (whole != nullptr) {
    WK_ASSIGN_OR_RETURN(elsewhere, whole->ChangesElsewhere(stamp_, job));
  }
  if (!elsewhere) return build();
  WK_ASSIGN_OR_RETURN(const Snapshot::Changes all_changes, next.ChangesSince(snapshot_, job));
  GraphEditor editor(*this, next, whole, stats, job);
  WK_ASSIGN_OR_RETURN(GraphEditor::Changes changes, editor.Relabel(all_changes));
  WK_ASSIGN_OR_RETURN(std::vector<NodeId> to_search,
                      editor.Remove(changes.removed, elsewhere->removed));
  // A shard's own additions are a fair sample of those of all shards.
  if (to_search.size() + kListsPerAddedSeries * changes.added.size() > next.size()) return build();
  WK_ASSIGN_OR_RETURN(const std::vector<NodeId> added, editor.Add(changes.added));
  for (const SeriesPtr& series : elsewhere->added) changes.added.push_back(series.get());
  WK_RETURN_IF_ERROR(editor.OfferToOthers(changes.added));
  to_search.insert(to_search.end(), added.begin(), added.end());
  WK_RETURN_IF_ERROR(editor.SearchLists(to_search, progress));
  return std::move(editor).Finish();
}

absl::Status Graph::CheckServes(const Comparison& comparison, size_t s) const {
  if (!is_shard()) WK_RETURN_IF_ERROR(ValidateNeighborhoodSize(s, snapshot_.size()));
  if (s > s_ || !Equivalent(comparison, comparison_)) {
    return absl::FailedPreconditionError(
        absl::StrCat("the neighbour graph is for another comparison, or for s up to ", s_));
  }
  return absl::OkStatus();
}

std::optional<NodeId> Graph::Find(std::string_view id) const {
  if (stand_in_count_ > 0) {
    const auto& bucket = stand_ins_[BucketOf(id)];
    if (const auto found = bucket.find(id); found != bucket.end()) return found->second.node;
  }
  if (const SeriesPtr own = snapshot_.Find(id)) return NodeOf(*own);
  return std::nullopt;
}

size_t Graph::MemoryBytes(size_t series_count, size_t s, size_t stand_ins) {
  constexpr size_t kBytesPerNode = 200;  // Two counted vectors, their pointers and a map entry.
  constexpr size_t kBytesPerBucket = 80;
  constexpr size_t kBytesPerStandIn = kBytesPerNode + sizeof(Series);
  return kIdBuckets * kBytesPerBucket + stand_ins * kBytesPerStandIn +
         series_count * (kBytesPerNode + s * (sizeof(Neighbor) + sizeof(ReverseNeighbor)));
}

size_t Graph::BucketOf(const Series& series) {
  // Another hash than the bucket's own, whose bits must stay evenly spread within a bucket.
  return absl::HashOf(&series, kIdBuckets) % kIdBuckets;
}

size_t Graph::BucketOf(std::string_view id) { return absl::HashOf(id, kIdBuckets) % kIdBuckets; }

}  // namespace warpkin::core
