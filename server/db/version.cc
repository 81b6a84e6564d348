#include "server/db/version.h"

#include <utility>

#include "common/status_macros.h"

namespace warpkin::server::db {

Version Version::Empty(CollectionKind kind, const core::Settings& settings) {
  if (kind == CollectionKind::kSeries) return {core::Snapshot(settings)};
  core::Settings own = settings;
  own.incarnation = core::NewIncarnation();
  return {core::RecordingSet(std::move(own))};
}

absl::StatusOr<Version> Version::Index(StoredCollection stored, core::Job& job) {
  int64_t points = 0;
  for (const core::SeriesPtr& series : stored.series) points += series->values.length();
  for (const core::RecordingPtr& recording : stored.recordings) points += recording->held();
  if (stored.kind == CollectionKind::kSeries) {
    WK_ASSIGN_OR_RETURN(core::Snapshot snapshot,
                        core::Snapshot(stored.settings).With(std::move(stored.series), job));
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

absl::StatusOr<Version> Version::WithComparison(const core::Comparison& comparison,
                                                core::Job& job) const {
  if (kind() == CollectionKind::kSeries) {
    WK_ASSIGN_OR_RETURN(core::Snapshot next, series().WithComparison(comparison, job));
    return Version{std::move(next), points};
  }
  core::Settings changed = settings();
  changed.comparison = comparison;
  return Version{recordings().WithSettings(std::move(changed)), points};
}

absl::StatusOr<Version> Version::Without(std::span<const std::string> ids, int64_t their_points,
                                         core::Job& job) const {
  const int64_t points_left = points - their_points;
  if (kind() == CollectionKind::kRecordings) return Version{recordings().Without(ids), points_left};
  WK_ASSIGN_OR_RETURN(core::Snapshot next, series().Without(ids, job));
  return Version{std::move(next), points_left};
}

}  // namespace warpkin::server::db
