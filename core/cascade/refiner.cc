#include "core/cascade/refiner.h"

#include <algorithm>
#include <array>
#include <functional>

#include "common/status_macros.h"

namespace warpkin::core {

void Refiner::Start(const Comparison& comparison, ValuesView query, bool abandons, size_t group,
                    ResultCollector& target, SearchStats& report) {
  channels_ = query.channels;
  abandons_ = abandons;
  group_ = std::min<size_t>(group, LaneCount<double>());
  collector_ = &target;
  report_ = &report;
  finalists_.clear();
  runner_.Start(comparison, query);
}

bool Refiner::IsOut(const Finalist& finalist) const {
  const double limit = LimitFor(finalist.key);
  return finalist.floor > limit ||
         (finalist.floor == limit && collector_->LosesTie(finalist.key, limit));
}

absl::Status Refiner::Flush(bool all, Job& job) {
  std::ranges::sort(finalists_, std::greater(), &Finalist::floor);
  // The best alone often rules out the rest. If it does not, they are close and fill the lanes.
  for (size_t width = group_;; width = LaneCount<double>()) {
    report_->PrunedAt(Stage::kAbandoned) +=
        std::erase_if(finalists_, [&](const Finalist& finalist) { return IsOut(finalist); });
    if (finalists_.empty() || (!all && !HasGroup())) return absl::OkStatus();
    const size_t count = std::min(width, finalists_.size());
    WK_RETURN_IF_ERROR(Finish(std::span(finalists_).last(count), job));
    finalists_.resize(finalists_.size() - count);
  }
}

absl::Status Refiner::Finish(std::span<const Finalist> group, Job& job) {
  const size_t stride =
      static_cast<size_t>(std::ranges::max(group, {}, &Finalist::length).length) * channels_;
  double* values = prepared_.Reserve(stride * group.size());
  std::array<Lane<double>, kMaxLanes> lanes;
  for (size_t i = 0; i < group.size(); ++i, values += stride) {
    collector_->Prepare(group[i].key, group[i].length, {values, stride});
    lanes[i] = runner_.LaneFor(values, group[i].length, LimitFor(group[i].key));
  }
  WK_RETURN_IF_ERROR(
      runner_.Run(std::span(lanes).first(group.size()), report_->cells_computed, job));
  for (size_t i = 0; i < group.size(); ++i) {
    const double distance = runner_.DistanceOf(lanes[i]);
    ++(distance == kNoLimit ? report_->PrunedAt(Stage::kAbandoned) : report_->completed);
    if (distance != kNoLimit) collector_->Accept(group[i].key, distance);
  }
  return absl::OkStatus();
}

}  // namespace warpkin::core
