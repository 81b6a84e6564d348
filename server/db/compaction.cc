#include "server/db/compaction.h"

#include <optional>
#include <string>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/functional/function_ref.h"
#include "common/status_macros.h"
#include "core/index/segment.h"
#include "server/db/catalog.h"

namespace warpkin::server::db {
namespace {

constexpr double kDeadPartWorthRebuilding = 0.1;

struct Candidate {
  CollectionPtr collection;
  core::Snapshot part;  // Holds only the segments to rebuild.
  double dead_part = 0;
};

// The segment whose rebuilding frees the most for its cost, if any has dead rows.
std::optional<Candidate> BestCandidate(const Catalog& catalog) {
  std::optional<Candidate> best;
  for (const CollectionPtr& collection : catalog.List()) {
    const VersionPtr version = collection->Current();
    if (version->kind() != CollectionKind::kSeries) continue;
    const auto segments = version->series().segments();
    for (size_t i = 0; i < segments.size(); ++i) {
      const double dead_part = static_cast<double>(segments[i].dead_bytes) /
                               static_cast<double>(segments[i].segment->MemoryBytes());
      if (dead_part <= (best ? best->dead_part : 0)) continue;
      best = Candidate{collection, version->series().OnlySegment(i), dead_part};
    }
  }
  return best;
}

absl::Status Rebuild(Catalog& catalog, const Candidate& candidate,
                     const core::Interruption& interruption) {
  // A full server must be able to compact, so this is never refused. Segments are small enough.
  MemoryBudget::Share share(catalog.budget(), MemoryBudget::Use::kScratch);
  share.Set((candidate.part.MemoryBytes() - candidate.part.DeadBytes()) / 2);
  std::optional<core::Snapshot> rebuilt;
  const auto rebuild = [&](core::Job& job) noexcept -> absl::Status {
    WK_ASSIGN_OR_RETURN(rebuilt, candidate.part.Compacted(job));
    return absl::OkStatus();
  };
  const bool awaited = catalog.budget().Overdrawn();
  WK_RETURN_IF_ERROR(catalog.scheduler().Run(
      interruption, rebuild, awaited ? core::Traffic::kWrites : core::Traffic::kReads));

  WK_ASSIGN_OR_RETURN(const auto edit,
                      catalog.BeginLocalEdit(candidate.collection->name(), interruption));
  if (edit->collection() != candidate.collection) return absl::OkStatus();
  Version next = *edit->current();
  next.content = next.series().WithCompacted(candidate.part, *rebuilt);
  candidate.collection->Publish(std::move(next));
  candidate.collection->NoteCompaction();
  return absl::OkStatus();
}

// Rebuilds the best candidates while `wanted` says so.
absl::Status CompactWhile(Catalog& catalog, const core::Interruption& interruption,
                          absl::FunctionRef<bool(const Candidate&)> wanted) {
  while (true) {
    WK_RETURN_IF_ERROR(catalog.compactions().Acquire(interruption));
    const absl::Cleanup end_turn = [&] { catalog.compactions().Release(); };
    std::optional<Candidate> candidate = BestCandidate(catalog);
    if (!candidate || !wanted(*candidate)) return absl::OkStatus();
    const size_t bytes = candidate->part.MemoryBytes();
    WK_RETURN_IF_ERROR(Rebuild(catalog, *candidate, interruption));
    candidate.reset();
    if (bytes >= catalog.budget().limit() / 32) TrimHeap();
  }
}

// Merges one group of segments, if the budget has room for them twice.
absl::Status Merge(Catalog& catalog, const CollectionPtr& collection,
                   const core::Interruption& interruption) {
  std::optional<Candidate> candidate;
  if (const VersionPtr version = collection->Current();
      version->kind() == CollectionKind::kSeries) {
    candidate = Candidate{collection, version->series().WorthMerging()};
  }
  if (!candidate || candidate->part.segments().empty()) return absl::OkStatus();
  MemoryBudget& budget = catalog.budget();
  if (budget.Used() + candidate->part.MemoryBytes() > budget.limit()) return absl::OkStatus();
  WK_RETURN_IF_ERROR(catalog.compactions().Acquire(interruption));
  const absl::Cleanup end_turn = [&] { catalog.compactions().Release(); };
  return Rebuild(catalog, *candidate, interruption);
}

}  // namespace

absl::Status Compact(Catalog& catalog, const core::Interruption& interruption) {
  WK_RETURN_IF_ERROR(CompactWhile(catalog, interruption, [&](const Candidate& candidate) {
    return candidate.dead_part >= kDeadPartWorthRebuilding || catalog.budget().Crowded();
  }));
  for (const CollectionPtr& collection : catalog.List()) {
    WK_RETURN_IF_ERROR(Merge(catalog, collection, interruption));
    collection->CatchUpGraphs();
  }
  return absl::OkStatus();
}

absl::Status ReclaimGrantedRoom(Catalog& catalog, const core::Interruption& interruption) {
  MemoryBudget& budget = catalog.budget();
  if (!budget.Overdrawn()) return absl::OkStatus();
  WK_RETURN_IF_ERROR(
      CompactWhile(catalog, interruption, [&](const Candidate&) { return budget.Overdrawn(); }));
  // Graphs may still hold the old segments. Asking for room evicts them if need be.
  MemoryBudget::Share(budget, MemoryBudget::Use::kData).Resize(1).IgnoreError();
  return absl::OkStatus();
}

}  // namespace warpkin::server::db
