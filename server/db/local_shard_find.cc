// The local shard's search among the subsequences of recordings.
#include <algorithm>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "common/status_macros.h"
#include "core/subsequence/profile.h"
#include "server/db/errors.h"
#include "server/db/local_shard.h"

namespace warpkin::server::db {
namespace {

Matches WithOwnIds(core::Matches found, int length) {
  Matches owned{.length = length,
                .stats = found.stats,
                .note = std::move(found.note),
                .seconds = found.seconds};
  absl::flat_hash_map<const core::Recording*, size_t> indexes;
  const auto own = [&](const core::Match& match) {
    const core::Recording& recording = *match.recording;
    const auto [entry, is_new] = indexes.try_emplace(&recording, owned.recordings.size());
    if (is_new) {
      const core::Metadata& metadata = recording.metadata();
      owned.recordings.push_back({metadata.id, metadata.label, recording.clock()});
    }
    Matches::Match copy{entry->second, match.start, match.distance};
    if (recording.clock() == core::Clock::kNone) return copy;
    copy.start_time = recording.TimeAt(match.start);
    copy.end_time = recording.TimeAt(match.start + length - 1);
    return copy;
  };
  owned.matches.reserve(found.matches.size());
  for (const core::Match& match : found.matches) owned.matches.push_back(own(match));
  for (const core::Match& match : found.crowded_out) owned.crowded_out.push_back(own(match));
  return owned;
}

}  // namespace

absl::StatusOr<std::vector<Matches>> LocalShard::Find(std::span<const Pattern> patterns,
                                                      const core::SearchOptions& options,
                                                      const core::FindOptions& find_options) {
  const core::RecordingSet& set = version_->recordings();
  std::vector<core::Pattern> asked;
  for (const Pattern& pattern : patterns) {
    const core::RecordingPtr source = set.Find(pattern.source_id);
    asked.push_back(
        {pattern.values.view, source.get(), pattern.source_start, pattern.max_distance});
  }
  WK_ASSIGN_OR_RETURN(std::vector<core::Matches> found, context_.Compute([&](core::Job& job) {
    return core::Find(set, asked, options, find_options, job);
  }));
  std::vector<Matches> owned;
  for (size_t i = 0; i < found.size(); ++i) {
    owned.push_back(WithOwnIds(std::move(found[i]), asked[i].values.length()));
  }
  return owned;
}

absl::StatusOr<ProfilePart> LocalShard::DistanceProfile(std::string_view id,
                                                        const core::SearchRange& range,
                                                        int most_starts, core::ValuesView pattern,
                                                        const core::Comparison& comparison) {
  const core::RecordingSet& set = version_->recordings();
  const core::RecordingPtr recording = set.Find(id);
  if (!recording) return NoSuchId(id, CollectionKind::kRecordings);
  WK_ASSIGN_OR_RETURN(const core::PositionRange points, core::PointsWithin(*recording, range));
  const int64_t starts = points.end - points.start - pattern.length() + 1;
  if (starts <= 0) return ProfilePart{.start = points.start, .clock = recording->clock()};
  const auto count = static_cast<int>(std::min<int64_t>(starts, most_starts));
  WK_ASSIGN_OR_RETURN(core::Profile profile, context_.Compute([&](core::Job& job) {
    return core::DistanceProfile(*recording, {points.start, points.start + count}, pattern,
                                 set.settings().normalize, comparison, job);
  }));
  return ProfilePart{.start = points.start,
                     .remaining = starts - count,
                     .distances = std::move(profile.distances),
                     .clock = recording->clock(),
                     .times = recording->ReadTimes(points.start, count),
                     .stats = profile.stats,
                     .seconds = profile.seconds};
}

}  // namespace warpkin::server::db
