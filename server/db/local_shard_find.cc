// The local shard's search among the subsequences of recordings.
#include "absl/container/flat_hash_map.h"
#include "common/status_macros.h"
#include "server/db/local_shard.h"

namespace warpkin::server::db {
namespace {

Matches WithOwnIds(core::Matches found, int length) {
  Matches owned{.length = length,
                .stats = found.stats,
                .note = std::move(found.note),
                .seconds = found.seconds};
  owned.matches.reserve(found.matches.size());
  absl::flat_hash_map<const core::Recording*, size_t> indexes;
  for (const core::Match& match : found.matches) {
    const core::Recording& recording = *match.recording;
    const auto [entry, is_new] = indexes.try_emplace(&recording, owned.recordings.size());
    if (is_new) {
      const core::Metadata& metadata = recording.metadata();
      owned.recordings.push_back({metadata.id, metadata.label, recording.clock()});
    }
    owned.matches.push_back({entry->second, match.start, match.distance});
    if (recording.clock() == core::Clock::kNone) continue;
    owned.matches.back().start_time = recording.TimeAt(match.start);
    owned.matches.back().end_time = recording.TimeAt(match.start + length - 1);
  }
  return owned;
}

}  // namespace

absl::StatusOr<std::vector<Matches>> LocalShard::Find(std::span<const Pattern> patterns,
                                                      const core::SearchOptions& options,
                                                      const core::TimeRange& times) {
  const core::RecordingSet& set = version_->recordings();
  std::vector<core::Pattern> asked;
  for (const Pattern& pattern : patterns) {
    const core::RecordingPtr source = set.Find(pattern.source_id);
    asked.push_back({pattern.values.view, source.get(), pattern.source_start});
  }
  WK_ASSIGN_OR_RETURN(std::vector<core::Matches> found, context_.Compute([&](core::Job& job) {
    return core::Find(set, asked, options, times, job);
  }));
  std::vector<Matches> owned;
  for (size_t i = 0; i < found.size(); ++i) {
    owned.push_back(WithOwnIds(std::move(found[i]), asked[i].values.length()));
  }
  return owned;
}

}  // namespace warpkin::server::db
