// The local shard's part in a watch.
#include <optional>
#include <string>
#include <vector>

#include "common/status_macros.h"
#include "core/subsequence/watcher.h"
#include "server/db/errors.h"
#include "server/db/local_shard.h"

namespace warpkin::server::db {

absl::StatusOr<std::vector<RecordingState>> LocalShard::ListChanged(const core::Filter& filter,
                                                                    int64_t since) {
  constexpr size_t kRecordingsBetweenPolls = 256;
  const core::RecordingSet& set = version_->recordings();
  const std::optional<std::vector<std::string>> ids = collection_->changes().Since(since);
  std::vector<RecordingState> states;
  states.reserve(ids ? ids->size() : version_->size());
  const auto add = [&](const core::Recording& recording, core::Job& job) {
    states.push_back({.id = recording.metadata().id,
                      .incarnation = recording.incarnation(),
                      .first = recording.first(),
                      .length = recording.length(),
                      .selected = filter.Matches(recording.metadata())});
    return states.size() % kRecordingsBetweenPolls == 0 ? job.Poll() : absl::OkStatus();
  };
  WK_RETURN_IF_ERROR(context_.Compute([&](core::Job& job) {
    if (!ids) {
      for (const core::RecordingPtr& one : set.recordings()) WK_RETURN_IF_ERROR(add(*one, job));
      return absl::OkStatus();
    }
    for (const std::string& id : *ids) {
      if (const core::RecordingPtr one = set.Find(id)) WK_RETURN_IF_ERROR(add(*one, job));
    }
    return absl::OkStatus();
  }));
  return states;
}

absl::StatusOr<WatchReports> LocalShard::Advance(const core::Watcher& watcher,
                                                 std::span<const WatchLeg> legs) {
  std::vector<core::Leg> found;
  found.reserve(legs.size());
  for (const auto& [id, track, until] : legs) {
    const core::RecordingPtr recording = version_->recordings().Find(id);
    if (recording == nullptr) return NoSuchId(id, CollectionKind::kRecordings);
    if (until > recording->length()) return PastTheEnd(id, recording->length(), track->passed);
    found.push_back({.recording = recording.get(), .track = track, .until = until});
  }
  WatchReports reports;
  const auto advance = [&](core::Job& job) { return watcher.Advance(found, reports.stats, job); };
  WK_ASSIGN_OR_RETURN(const std::vector<core::LegMatch> matches, context_.Compute(advance));
  for (const core::LegMatch& one : matches) {
    const auto leg = static_cast<size_t>(one.leg);
    if (reports.legs.empty() || reports.legs.back().leg != leg) {
      const core::Recording& recording = *found[leg].recording;
      reports.legs.push_back({leg, recording.metadata().label, recording.clock()});
    }
    reports.legs.back().matches.push_back(one.match);
  }
  return reports;
}

}  // namespace warpkin::server::db
