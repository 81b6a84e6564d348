#include "server/db/relabel.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "common/status_macros.h"
#include "core/base/slices.h"
#include "core/base/yielding.h"
#include "core/series/validate.h"
#include "server/db/catalog.h"
#include "server/db/errors.h"
#include "server/db/local_shard.h"

namespace warpkin::server::db {
namespace {

size_t MemoryBytes(const core::Metadata& metadata) {
  return sizeof(metadata) + TextBytes(metadata) +
         metadata.tags.size() * sizeof(core::Tags::value_type);
}

size_t MemoryBytes(const LabelChange& change) {
  size_t bytes = sizeof(change) +
                 MemoryBytes(core::Metadata{change.id, change.label.value_or(""), change.tags});
  for (const std::string& key : change.remove_tags) bytes += sizeof(std::string) + key.size();
  return bytes;
}

absl::Status NeedsOneChange() {
  return absl::InvalidArgumentError("a filter goes with one change, which has no id");
}

}  // namespace

core::Metadata LabelChange::AppliedTo(const core::Metadata& metadata) const {
  constexpr auto kKey = &core::Tags::value_type::first;
  core::Metadata result{.id = metadata.id, .label = label.value_or(metadata.label), .tags = tags};
  if (clear_tags) return result;
  for (const auto& tag : metadata.tags) {
    const bool goes = std::ranges::binary_search(remove_tags, tag.first) ||
                      std::ranges::binary_search(tags, tag.first, {}, kKey);
    if (!goes) result.tags.push_back(tag);
  }
  std::ranges::sort(result.tags, {}, kKey);
  return result;
}

Relabel::Relabel(Context& context, std::string collection, std::optional<core::Filter> filter,
                 bool ignore_missing)
    : context_(context),
      collection_(std::move(collection)),
      filter_(std::move(filter)),
      ignore_missing_(ignore_missing),
      scratch_(context.catalog().budget(), MemoryBudget::Use::kScratch),
      growth_(context.catalog().budget(), MemoryBudget::Use::kData) {
  context.set_traffic(core::Traffic::kWrites);
}

absl::Status Relabel::Add(size_t count, Make make) {
  WK_RETURN_IF_ERROR(context_.Compute([&](core::Job& job) -> absl::Status {
    for (size_t i = 0; i < count; ++i) {
      WK_RETURN_IF_ERROR(job.Poll());
      WK_ASSIGN_OR_RETURN(LabelChange change, make(i));
      WK_RETURN_IF_ERROR(Stage(std::move(change)));
    }
    return absl::OkStatus();
  }));
  return scratch_.Resize(staged_bytes_);
}

absl::Status Relabel::Stage(LabelChange change) {
  if (filter_ && (!change.id.empty() || !changes_.empty())) return NeedsOneChange();
  if (!filter_ && change.id.empty()) {
    return absl::InvalidArgumentError("a change of labels needs an id or a filter");
  }
  for (const auto& [key, value] : change.tags) {
    if (!std::ranges::binary_search(change.remove_tags, key)) continue;
    return absl::InvalidArgumentError("the tag " + core::Quoted(key) + " is both set and removed");
  }
  const auto [earlier, is_new] = change_by_id_.try_emplace(change.id, changes_.size());
  if (is_new) {
    staged_bytes_ += MemoryBytes(change);
    changes_.push_back(std::move(change));
  } else if (changes_[earlier->second] != change) {
    return absl::InvalidArgumentError("the id " + core::Quoted(change.id) +
                                      " occurs twice, with other labels or tags");
  }
  return absl::OkStatus();
}

absl::StatusOr<RelabelCounts> Relabel::Commit() {
  if (filter_ && changes_.empty()) return NeedsOneChange();
  WK_RETURN_IF_ERROR(
      context_.catalog().Commit(collection_, *this, context_.interruption()).status());
  return counts_;
}

Selection Relabel::Selected() const {
  if (filter_) return {.filter = *filter_};
  // Without any id, the filter decides, and this one passes nothing.
  Selection selection{.filter = {core::Filter::Any()}, .ignore_missing = ignore_missing_};
  for (const LabelChange& change : changes_) selection.ids.push_back(change.id);
  return selection;
}

absl::Status Relabel::Apply(NextVersion& next) {
  if (next.version() == nullptr) return NoSuchCollection(collection_);
  WK_RETURN_IF_ERROR(context_.Compute([&](core::Job& job) { return next.Index(job); }));
  const auto before = std::make_shared<const Version>(*next.version());
  LocalShard shard(context_, context_.catalog().Find(collection_), before);
  WK_ASSIGN_OR_RETURN(const std::vector<ItemInfo> items, shard.Select(Selected()));
  WK_RETURN_IF_ERROR(
      context_.Compute([&](core::Job& job) { return FindChanges(items, before->kind(), job); }));
  WK_ASSIGN_OR_RETURN(Version after,
                      context_.Compute([&](core::Job& job) { return Relabelled(*before, job); }));
  next.Set(std::move(after));
  return absl::OkStatus();
}

absl::Status Relabel::FindChanges(std::span<const ItemInfo> items, CollectionKind kind,
                                  core::Job& job) {
  constexpr size_t kBytesBetweenChecks = size_t{1} << 20;
  changed_.clear();
  size_t new_bytes = 0;
  size_t old_bytes = 0;
  size_t value_bytes = 0;  // A series is one object, so one with another label is a copy.
  const auto reserve = [&] {
    if (new_bytes > old_bytes) WK_RETURN_IF_ERROR(growth_.Resize(new_bytes - old_bytes));
    return scratch_.Resize(staged_bytes_ + new_bytes + old_bytes + value_bytes);
  };
  size_t checked_bytes = 0;
  for (const ItemInfo& item : items) {
    WK_RETURN_IF_ERROR(job.Poll());
    const core::Metadata& old = *item.metadata;
    core::Metadata metadata = changes_[filter_ ? 0 : change_by_id_.at(old.id)].AppliedTo(old);
    if (metadata == old) continue;
    WK_RETURN_IF_ERROR(core::ValidateMetadata(metadata));
    new_bytes += MemoryBytes(metadata);
    old_bytes += MemoryBytes(old);
    if (kind == CollectionKind::kSeries)
      value_bytes += item.length * item.channels * sizeof(double);
    changed_.push_back(std::move(metadata));
    if (new_bytes < checked_bytes + kBytesBetweenChecks) continue;
    WK_RETURN_IF_ERROR(reserve());
    checked_bytes = new_bytes;
  }
  context_.WillFree(old_bytes + value_bytes);
  counts_ = {.changed = std::ssize(changed_),
             .unchanged = std::ssize(items) - std::ssize(changed_),
             .missing = filter_ ? 0 : std::ssize(changes_) - std::ssize(items)};
  return reserve();
}

absl::StatusOr<Version> Relabel::Relabelled(const Version& version, core::Job& job) const {
  if (version.kind() == CollectionKind::kRecordings) {
    std::vector<core::RecordingPtr> recordings(changed_.size());
    WK_RETURN_IF_ERROR(core::ForEachIndex(changed_.size(), job, [&](size_t i) {
      const core::RecordingPtr old = version.recordings().Find(changed_[i].id);
      recordings[i] = std::make_shared<core::Recording>(old->WithMetadata(changed_[i]));
    }));
    WK_ASSIGN_OR_RETURN(core::RecordingSet set, version.recordings().With(std::move(recordings)));
    return Version{std::move(set), version.points};
  }
  std::vector<core::SeriesPtr> series(changed_.size());
  WK_RETURN_IF_ERROR(job.ParallelFor(changed_.size(), [&](size_t i, core::Job&) {
    const core::SeriesPtr old = version.series().Find(changed_[i].id);
    series[i] = std::make_shared<core::Series>(core::Series{changed_[i], old->values});
    return absl::OkStatus();
  }));
  WK_ASSIGN_OR_RETURN(core::Snapshot snapshot, version.series().Relabelled(series, job));
  return Version{std::move(snapshot), version.points};
}

absl::Status Relabel::Record(Transaction& transaction) const {
  constexpr size_t kEntriesBetweenPolls = 4'096;
  return core::ForEachSlice(std::span(changed_), kEntriesBetweenPolls, [&](auto entries) {
    WK_RETURN_IF_ERROR(context_.interruption()());
    return transaction.Relabel(collection_, entries);
  });
}

WriteSize Relabel::size() const {
  return !filter_ && changes_.size() <= kFewItems ? WriteSize::kSmall : WriteSize::kMedium;
}

}  // namespace warpkin::server::db
