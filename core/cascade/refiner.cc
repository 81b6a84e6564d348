#include "core/cascade/refiner.h"

#include <algorithm>
#include <array>
#include <functional>

#include "common/status_macros.h"

namespace warpkin::core {

void Refiner::Start(const Comparison& comparison, ValuesView query, bool abandons, size_t batch,
                    ResultCollector& collector, SearchStats& stats) {
  channels_ = query.channels;
  abandons_ = abandons;
  batch_size_ = std::min<size_t>(batch, LaneCount<double>());
  collector_ = &collector;
  stats_ = &stats;
  survivors_.clear();
  runner_.Start(comparison, query);
}

bool Refiner::IsOut(const Survivor& survivor) const {
  const double threshold = ThresholdFor(survivor.key);
  return survivor.lower_bound > threshold ||
         (survivor.lower_bound == threshold && collector_->LosesTie(survivor.key, threshold));
}

absl::Status Refiner::Flush(bool all, Job& job) {
  std::ranges::sort(survivors_, std::greater(), &Survivor::lower_bound);
  // The best alone often rules out the rest. If it does not, they are close and fill the lanes.
  for (size_t width = batch_size_;; width = LaneCount<double>()) {
    stats_->PrunedAt(Stage::kAbandoned) +=
        std::erase_if(survivors_, [&](const Survivor& survivor) { return IsOut(survivor); });
    if (survivors_.empty() || (!all && !HasBatch())) return absl::OkStatus();
    const size_t count = std::min(width, survivors_.size());
    WK_RETURN_IF_ERROR(Finish(std::span(survivors_).last(count), job));
    survivors_.resize(survivors_.size() - count);
  }
}

absl::Status Refiner::Finish(std::span<const Survivor> batch, Job& job) {
  const size_t stride =
      static_cast<size_t>(std::ranges::max(batch, {}, &Survivor::length).length) * channels_;
  double* values = prepared_.Reserve(stride * batch.size());
  std::array<Lane<double>, kMaxLanes> lanes;
  for (size_t i = 0; i < batch.size(); ++i, values += stride) {
    collector_->Prepare(batch[i].key, batch[i].length, {values, stride});
    lanes[i] = runner_.LaneFor(values, batch[i].length, ThresholdFor(batch[i].key));
  }
  WK_RETURN_IF_ERROR(
      runner_.Run(std::span(lanes).first(batch.size()), stats_->cells_computed, job));
  for (size_t i = 0; i < batch.size(); ++i) {
    const double distance = runner_.DistanceOf(lanes[i]);
    ++(distance == kNoThreshold ? stats_->PrunedAt(Stage::kAbandoned) : stats_->completed);
    if (distance != kNoThreshold) collector_->Accept(batch[i].key, distance);
  }
  return absl::OkStatus();
}

}  // namespace warpkin::core
