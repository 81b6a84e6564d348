#include "core/cascade/refiner.h"

#include <algorithm>
#include <array>
#include <functional>

#include "common/status_macros.h"

namespace warpkin::core {

void Refiner::Start(const Comparison& comparison, ValuesView query, bool abandons,
                    size_t batch_size, ResultCollector& collector, SearchStats& stats) {
  channels_ = query.channels;
  abandons_ = abandons;
  batch_size_ = std::min<size_t>(batch_size, LaneCount<double>());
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
  size_t width = batch_size_;
  while (true) {
    const size_t discarded =
        std::erase_if(survivors_, [&](const Survivor& survivor) { return IsOut(survivor); });
    stats_->PrunedAt(Stage::kAbandoned) += discarded;
    if (survivors_.empty() || (!all && !HasBatch())) return absl::OkStatus();
    const size_t count = std::min(width, survivors_.size());
    WK_RETURN_IF_ERROR(ComputeDistances(std::span(survivors_).last(count), job));
    survivors_.resize(survivors_.size() - count);
    // The first batch often rules out the rest. If it did not, they are close and fill the lanes.
    width = LaneCount<double>();
  }
}

absl::Status Refiner::ComputeDistances(std::span<const Survivor> batch, Job& job) {
  const int longest = std::ranges::max(batch, {}, &Survivor::length).length;
  const size_t stride = static_cast<size_t>(longest) * channels_;
  double* values = prepared_.Reserve(stride * batch.size());
  for (const Survivor& survivor : batch) collector_->Prefetch(survivor.key);
  std::array<Lane<double>, kMaxLanes> lanes;
  for (size_t i = 0; i < batch.size(); ++i) {
    collector_->Prepare(batch[i].key, batch[i].length, {values, stride});
    lanes[i] = runner_.LaneFor(values, batch[i].length, ThresholdFor(batch[i].key));
    values += stride;
  }
  WK_RETURN_IF_ERROR(
      runner_.Run(std::span(lanes).first(batch.size()), stats_->cells_computed, job));
  for (size_t i = 0; i < batch.size(); ++i) {
    const double distance = runner_.DistanceOf(lanes[i]);
    if (distance == kNoThreshold) {
      ++stats_->PrunedAt(Stage::kAbandoned);
    } else {
      ++stats_->completed;
      collector_->Accept(batch[i].key, distance);
    }
  }
  return absl::OkStatus();
}

}  // namespace warpkin::core
