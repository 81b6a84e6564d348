#include "core/knn/top_k_collector.h"

#include <algorithm>
#include <utility>

#include "core/base/yielding.h"
#include "core/index/segment.h"

namespace warpkin::core {
namespace {

constexpr auto kHitLess = [](const Hit& a, const Hit& b) { return HitLess(a, b); };

size_t SegmentOf(Key key) { return key >> 32U; }
int RowOf(Key key) { return static_cast<int>(key & 0xFFFFFFFFU); }

}  // namespace

TopKCollector::TopKCollector(const Snapshot& snapshot, const SearchOptions& options,
                             double max_distance, RowLimits limits)
    : snapshot_(snapshot),
      limits_(limits),
      k_(options.k),
      count_ties_(options.count_ties),
      threshold_(std::min(options.max_distance, max_distance)) {}

const Series& TopKCollector::SeriesOf(Key key) const {
  return *snapshot_.segments()[SegmentOf(key)].segment->series(RowOf(key));
}

double TopKCollector::ThresholdFor(Key key) const {
  if (limits_.empty()) return threshold();
  return std::min(threshold(), limits_[SegmentOf(key)][RowOf(key)]);
}

// The worst hit is at least as recent as the threshold that the caller saw. If it is nearer by now,
// the candidate is out whatever this says.
bool TopKCollector::LosesTie(Key key, double /*distance*/) const {
  const Series* worst = worst_;
  return !count_ties_ && worst != nullptr && IdLess(worst->id, SeriesOf(key).id);
}

// The values lie behind two pointers. In a loop of their own, the waits for several series overlap.
void TopKCollector::Prefetch(Key key) const {
  constexpr size_t kLine = 64 / sizeof(double);
  const std::vector<double>& values = SeriesOf(key).values.data;
  for (size_t at = 0; at < std::min(values.size(), 4 * kLine); at += kLine) {
    __builtin_prefetch(&values[at]);
  }
}

void TopKCollector::Prepare(Key key, int length, std::span<double> out) const {
  core::Prepare(SeriesOf(key).values.view(), length, snapshot_.settings().normalize, out);
}

void TopKCollector::Accept(Key key, double distance) {
  const MutexLock lock(mutex_);
  if (distance > ThresholdFor(key)) return;
  hits_.push_back({.series = &SeriesOf(key), .distance = distance});
  std::ranges::push_heap(hits_, kHitLess);
  if (hits_.size() > k_) {
    std::ranges::pop_heap(hits_, kHitLess);
    if (hits_.back().distance > hits_.front().distance) {
      ties_left_out_.clear();
    } else if (count_ties_) {
      ++ties_left_out_[hits_.back().series->label];
    }
    hits_.pop_back();
  }
  if (hits_.size() < k_) return;
  worst_ = hits_.front().series;
  threshold_ = hits_.front().distance;
}

absl::Status TopKCollector::MoveInto(Answer& answer, Job& job) && {
  {
    const MutexLock lock(mutex_);
    answer.hits = std::move(hits_);
    answer.ties_left_out = std::move(ties_left_out_);
  }
  return Sort(std::span(answer.hits), kHitLess, job);
}

}  // namespace warpkin::core
