#include "server/db/next_version.h"

#include "common/status_macros.h"

namespace warpkin::server::db {

void NextVersion::PutSeries(std::vector<core::SeriesPtr> series) {
  MergePuts();
  last_put_ = std::move(series);
}

core::SeriesPtr NextVersion::FindSeries(std::string_view id) {
  if (!version_) return nullptr;
  MergePuts();
  if (!earlier_puts_.empty()) {
    const auto put = earlier_puts_.find(absl::string_view(id.data(), id.size()));
    if (put != earlier_puts_.end()) return put->second;
  }
  return version_->series().Find(id);
}

absl::Status NextVersion::Index(core::Job& job) {
  if (!earlier_puts_.empty()) MergePuts();
  std::vector<core::SeriesPtr> waiting = last_put_;
  for (const auto& [id, series] : earlier_puts_) waiting.push_back(series);
  if (!version_ || waiting.empty()) return absl::OkStatus();
  std::get<core::Snapshot>(version_->content).LimitSegments(segment_bytes_);
  WK_ASSIGN_OR_RETURN(version_->content, version_->series().With(std::move(waiting), job));
  last_put_.clear();
  earlier_puts_.clear();
  return absl::OkStatus();
}

void NextVersion::MergePuts() {
  for (const core::SeriesPtr& series : last_put_) earlier_puts_[series->id] = series;
  last_put_.clear();
}

}  // namespace warpkin::server::db
