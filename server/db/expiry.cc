#include "server/db/expiry.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "common/status_macros.h"
#include "core/series/retention.h"
#include "core/series/validate.h"
#include "core/subsequence/range.h"
#include "server/db/catalog.h"
#include "server/db/errors.h"
#include "server/db/local_shard.h"

namespace warpkin::server::db {
namespace {

using Adjust = absl::FunctionRef<absl::Status(core::Settings&)>;
using Trim = absl::FunctionRef<absl::Status(core::Recording&)>;

absl::Status TrimBefore(const Cutoff& cutoff, core::Recording& recording) {
  if (!cutoff.time) {
    recording.Trim(cutoff.position);
    return absl::OkStatus();
  }
  if (recording.clock() == core::Clock::kNone) {
    return absl::FailedPreconditionError("recording " + core::Quoted(recording.metadata().id) +
                                         " has no times to trim by");
  }
  WK_RETURN_IF_ERROR(core::ValidateClock(recording, {.dates = cutoff.date}));
  recording.Trim(recording.FirstAtOrAfter(*cutoff.time));
  return absl::OkStatus();
}

// Changes the settings through `adjust`, and trims each recording of a selection.
class Expiration final : public Mutation {
 public:
  // Borrows all.
  Expiration(Context& context, const std::string& name, const Selection& selection, Adjust adjust,
             Trim trim)
      : context_(context), name_(name), selection_(selection), adjust_(adjust), trim_(trim) {}

  absl::StatusOr<Expiry> Commit() {
    WK_ASSIGN_OR_RETURN(const CollectionPtr collection,
                        context_.catalog().Commit(name_, *this, context_.interruption()));
    return Expiry{collection->Describe(), recordings_, points_};
  }

  absl::Status Apply(NextVersion& next) override {
    if (next.version() == nullptr) return NoSuchCollection(name_);
    const auto before = std::make_shared<const Version>(*next.version());
    WK_RETURN_IF_ERROR(RequireKind(name_, before->kind(), CollectionKind::kRecordings));
    core::Settings settings = before->settings();
    WK_RETURN_IF_ERROR(adjust_(settings));
    LocalShard shard(context_, context_.catalog().Find(name_), before);
    WK_ASSIGN_OR_RETURN(const std::vector<ItemInfo> items, shard.Select(selection_));
    const int64_t earlier_points = points_;
    changes_.clear();
    WK_ASSIGN_OR_RETURN(core::RecordingSet set, context_.Compute([&](core::Job& job) {
      return TrimEach(before->recordings().WithSettings(settings), items, job);
    }));
    context_.WillFree(before->MemoryBytes() - std::min(before->MemoryBytes(), set.MemoryBytes()));
    next.Set({std::move(set), before->points - (points_ - earlier_points)});
    return absl::OkStatus();
  }

  absl::Status Record(Transaction& transaction) const override {
    return transaction.ChangeRecordings(name_, changes_);
  }

  WriteSize size() const override { return WriteSize::kMedium; }
  Reach reach() const override {
    return {.selection = selection_, .selected_from = 0, .in_parts = true};
  }

 private:
  // `items` may repeat.
  absl::StatusOr<core::RecordingSet> TrimEach(const core::RecordingSet& set,
                                              const std::vector<ItemInfo>& items, core::Job& job) {
    std::vector<core::RecordingPtr> trimmed;
    absl::flat_hash_set<const core::Metadata*> seen;
    for (const ItemInfo& item : items) {
      WK_RETURN_IF_ERROR(job.Poll());
      if (!seen.insert(item.metadata.get()).second) continue;
      auto recording = std::make_shared<core::Recording>(*set.Find(item.metadata->id));
      WK_RETURN_IF_ERROR(trim_(*recording));
      if (recording->first() == item.first) continue;
      ++recordings_;
      points_ += recording->first() - item.first;
      changes_.push_back({recording, item.first, item.length});
      trimmed.push_back(std::move(recording));
    }
    return set.With(std::move(trimmed));
  }

  Context& context_;
  const std::string& name_;
  const Selection& selection_;
  const Adjust adjust_;
  const Trim trim_;
  std::vector<RecordingChange> changes_;
  int64_t recordings_ = 0;  // Both count over all parts.
  int64_t points_ = 0;
};

}  // namespace

absl::StatusOr<Expiry> TrimRecordings(Context& context, const std::string& name,
                                      const Selection& selection, const Cutoff& cutoff) {
  const auto keep_settings = [](core::Settings&) { return absl::OkStatus(); };
  const auto trim = [&](core::Recording& recording) { return TrimBefore(cutoff, recording); };
  return Expiration(context, name, selection, keep_settings, trim).Commit();
}

absl::StatusOr<CollectionInfo> ChangeRetention(Context& context, const std::string& name,
                                               const core::Retention& retention,
                                               const SettingsChange& change) {
  const auto adjust = [&](core::Settings& settings) {
    settings.retention = retention;
    WK_ASSIGN_OR_RETURN(settings, Changed(settings, CollectionKind::kRecordings, change));
    return absl::OkStatus();
  };
  const auto retain = [&](core::Recording& recording) {
    return core::Retain(retention, recording);
  };
  const Selection all;
  WK_ASSIGN_OR_RETURN(Expiry expiry, Expiration(context, name, all, adjust, retain).Commit());
  return std::move(expiry.collection);
}

}  // namespace warpkin::server::db
