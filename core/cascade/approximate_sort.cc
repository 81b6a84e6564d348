#include "core/cascade/approximate_sort.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace warpkin::core {

void ApproximateSort::operator()(std::span<Candidate> candidates) {
  if (candidates.size() < 2) return;
  float low = candidates[0].bound;
  float high = low;
  for (const Candidate& candidate : candidates) {
    low = std::min(low, candidate.bound);
    high = std::max(high, candidate.bound);
  }
  if (high - low < 1) return;

  // Buckets are spaced by the root, which resolves the lowest bounds best.
  constexpr size_t kMostBuckets = 1024;
  const size_t count = std::min(candidates.size(), kMostBuckets);
  const float scale = static_cast<float>(count - 1) / std::sqrt(high - low);
  buckets_.resize(candidates.size());
  for (size_t i = 0; i < candidates.size(); ++i) {
    buckets_[i] = static_cast<int>(std::sqrt(candidates[i].bound - low) * scale);
  }
  starts_.assign(count, 0);
  for (const int bucket : buckets_) ++starts_[bucket];
  std::exclusive_scan(starts_.begin(), starts_.end(), starts_.begin(), 0);
  copy_.assign(candidates.begin(), candidates.end());
  for (size_t i = 0; i < copy_.size(); ++i) {
    int& next_place = starts_[buckets_[i]];
    candidates[next_place] = copy_[i];
    ++next_place;
  }
}

}  // namespace warpkin::core
