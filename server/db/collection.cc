#include "server/db/collection.h"

#include <utility>

#include "common/status_macros.h"

namespace warpkin::server {

Version Version::Empty(StoredKind kind, const core::Settings& settings) {
  if (kind == StoredKind::kSeries) return {core::Snapshot(settings)};
  return {core::RecordingSet(settings)};
}

StoredKind Version::kind() const {
  return std::holds_alternative<core::Snapshot>(content) ? StoredKind::kSeries
                                                         : StoredKind::kRecordings;
}

const core::Settings& Version::settings() const {
  return kind() == StoredKind::kSeries ? series().settings() : recordings().settings();
}

size_t Version::size() const {
  return kind() == StoredKind::kSeries ? series().size() : recordings().recordings().size();
}

size_t Version::MemoryBytes() const {
  return kind() == StoredKind::kSeries ? series().MemoryBytes() : recordings().MemoryBytes();
}

absl::StatusOr<Version> Version::WithChannelNames(const core::ChannelNames& names) const {
  if (names.empty() || !settings().channel_names.empty()) return *this;
  WK_RETURN_IF_ERROR(
      core::ValidateShape(settings(), {{}, static_cast<int>(names.size())}, "the write"));
  return std::visit([&](const auto& all) { return Version{all.WithChannelNames(names), points}; },
                    content);
}

Collection::Collection(std::string name, Version first, core::Scheduler& scheduler,
                       MemoryBudget& budget)
    : name_(std::move(name)),
      budget_(budget),
      share_(budget, MemoryBudget::Use::kData),
      // The share may lapse at once: the budget sees a build under way through ListGraphs.
      graphs_(scheduler, [&budget](size_t bytes) {
        return MemoryBudget::Share(budget, MemoryBudget::Use::kData).Resize(bytes);
      }) {
  Publish(std::move(first));
}

Collection::~Collection() { budget_.Forget(graphs_); }

VersionPtr Collection::Current() const {
  const std::lock_guard lock(mutex_);
  return current_;
}

void Collection::Publish(Version next) {
  share_.Set(next.MemoryBytes());
  // Declared before the lock, so that readers do not wait while the old version is freed.
  VersionPtr version = std::make_shared<const Version>(std::move(next));
  const std::lock_guard lock(mutex_);
  current_.swap(version);
}

core::GraphCache& Collection::Graphs() {
  std::call_once(watched_, [this] { budget_.Watch(graphs_, [this] { return ListGraphs(); }); });
  return graphs_;
}

std::vector<core::GraphInfo> Collection::ListGraphs() const {
  const VersionPtr version = Current();
  if (version->kind() != StoredKind::kSeries) return {};
  return graphs_.List(version->series());
}

void Collection::Count(const Totals& more) {
  const std::lock_guard lock(mutex_);
  totals_.queries += more.queries;
  totals_.report += more.report;
  totals_.seconds += more.seconds;
}

Totals Collection::totals() const {
  const std::lock_guard lock(mutex_);
  return totals_;
}

}  // namespace warpkin::server
