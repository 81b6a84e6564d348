#include "server/db/version.h"

#include <utility>

#include "common/status_macros.h"
#include "server/store/shared_store.h"

namespace warpkin::server::db {
namespace {

absl::StatusOr<core::Snapshot> Under(core::Snapshot snapshot, const core::Settings& settings,
                                     size_t segment_bytes, core::Job& job) {
  snapshot.LimitSegments(segment_bytes);
  if (snapshot.settings() == settings) return snapshot;
  if (!settings.channel_names.empty()) snapshot = snapshot.WithChannelNames(settings.channel_names);
  core::Settings compared = snapshot.settings();
  compared.comparison = settings.comparison;
  if (compared == settings) return snapshot.WithComparison(settings.comparison, job);
  WK_ASSIGN_OR_RETURN(std::vector<core::SeriesPtr> all, snapshot.All(job));
  core::Snapshot empty(settings);
  empty.LimitSegments(segment_bytes);
  return empty.With(std::move(all), job);
}

}  // namespace

Version Version::Empty(CollectionKind kind, const core::Settings& settings) {
  if (kind == CollectionKind::kSeries) return {core::Snapshot(settings)};
  core::Settings own = settings;
  own.incarnation = core::NewIncarnation();
  return {core::RecordingSet(std::move(own))};
}

Version Version::Hollow(const CollectionHead& head) {
  const int64_t sequence = head.version.sequence;
  if (head.kind == CollectionKind::kSeries) return {core::Snapshot(head.settings), 0, sequence};
  return {core::RecordingSet(head.settings), 0, sequence};
}

absl::StatusOr<Version> Version::With(Changes changes, size_t segment_bytes, core::Job& job) const {
  const CollectionHead& head = changes.head;
  if (kind() == CollectionKind::kRecordings) {
    const core::RecordingSet rest =
        recordings().Without(changes.removed).WithSettings(head.settings);
    WK_ASSIGN_OR_RETURN(core::RecordingSet next, rest.With(std::move(changes.recordings)));
    const int64_t held = next.recordings().totals().held_points;
    return Version{std::move(next), held, head.version.sequence};
  }
  const auto length_of = [&](std::string_view id) {
    const core::SeriesPtr held = series().Find(id);
    return held ? held->values.length() : 0;
  };
  int64_t next_points = points;
  for (const std::string& id : changes.removed) {
    WK_RETURN_IF_ERROR(job.Poll());
    next_points -= length_of(id);
  }
  for (const core::SeriesPtr& put : changes.series) {
    WK_RETURN_IF_ERROR(job.Poll());
    next_points += put->values.length() - length_of(put->id);
  }
  core::Snapshot next = series();
  next.LimitSegments(segment_bytes);
  WK_ASSIGN_OR_RETURN(next, next.Without(changes.removed, job));
  WK_ASSIGN_OR_RETURN(next, Under(std::move(next), head.settings, segment_bytes, job));
  WK_ASSIGN_OR_RETURN(next, next.With(std::move(changes.series), job));
  return Version{std::move(next), next_points, head.version.sequence};
}

absl::StatusOr<Version> Version::Index(StoredCollection stored, core::Job& job,
                                       size_t segment_bytes) {
  int64_t points = 0;
  for (const core::SeriesPtr& series : stored.series) points += series->values.length();
  for (const core::RecordingPtr& recording : stored.recordings) points += recording->held();
  if (stored.kind == CollectionKind::kSeries) {
    core::Snapshot empty(stored.settings);
    empty.LimitSegments(segment_bytes);
    WK_ASSIGN_OR_RETURN(core::Snapshot snapshot, empty.With(std::move(stored.series), job));
    return Version{std::move(snapshot), points, stored.sequence};
  }
  WK_ASSIGN_OR_RETURN(core::RecordingSet set,
                      core::RecordingSet(stored.settings).With(std::move(stored.recordings)));
  return Version{std::move(set), points, stored.sequence};
}

CollectionKind Version::kind() const {
  return std::holds_alternative<core::Snapshot>(content) ? CollectionKind::kSeries
                                                         : CollectionKind::kRecordings;
}

const core::Settings& Version::settings() const {
  return kind() == CollectionKind::kSeries ? series().settings() : recordings().settings();
}

size_t Version::size() const {
  return kind() == CollectionKind::kSeries ? series().size() : recordings().recordings().size();
}

size_t Version::MemoryBytes() const {
  return kind() == CollectionKind::kSeries ? series().MemoryBytes() : recordings().MemoryBytes();
}

absl::StatusOr<Version> Version::WithChannelNames(const core::ChannelNames& names) const {
  if (names.empty() || !settings().channel_names.empty()) return *this;
  const core::ValuesView shape{.channels = static_cast<int>(names.size())};
  WK_RETURN_IF_ERROR(core::ValidateShape(settings(), shape, "the write"));
  const auto named = [&](const auto& all) { return Version{all.WithChannelNames(names), points}; };
  return std::visit(named, content);
}

absl::StatusOr<Version> Version::WithSettings(const core::Settings& settings, size_t segment_bytes,
                                              core::Job& job) const {
  if (kind() == CollectionKind::kRecordings) {
    return Version{recordings().WithSettings(settings), points};
  }
  WK_ASSIGN_OR_RETURN(core::Snapshot next, Under(series(), settings, segment_bytes, job));
  return Version{std::move(next), points};
}

absl::StatusOr<Version> Version::Without(std::span<const std::string> ids, int64_t their_points,
                                         core::Job& job) const {
  const int64_t points_left = points - their_points;
  if (kind() == CollectionKind::kRecordings) return Version{recordings().Without(ids), points_left};
  WK_ASSIGN_OR_RETURN(core::Snapshot next, series().Without(ids, job));
  return Version{std::move(next), points_left};
}

}  // namespace warpkin::server::db
