#pragma once

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/cascade/result_collector.h"
#include "core/index/recording_set.h"
#include "core/subsequence/non_overlap_threshold.h"

namespace warpkin::core {

// The keys of subsequences ascend with the id and then the start, and those of two recordings are
// far apart.
inline Key SubsequenceKey(size_t recording, int64_t start) {
  return (Key{recording} << 32U) + start;
}
inline int64_t StartOf(Key key) { return static_cast<int64_t>(key & 0xFFFFFFFFU); }
inline const Recording& RecordingOf(const RecordingSet& set, Key key) {
  return *set.recordings()[key >> 32U];
}

// Collects the best subsequence of each overlap group: the `width` keys from a multiple of `width`
// on. These all overlap each other, so a group holds one match at most, and its best so far is the
// threshold for the rest. One thread uses it.
class OverlapGroupCollector final : public ResultCollector {
 public:
  // Borrows the set and the threshold, which it feeds.
  OverlapGroupCollector(const RecordingSet& recordings, int width, NonOverlapThreshold& threshold)
      : recordings_(recordings), width_(width), threshold_(threshold) {}

  double threshold() const override { return threshold_.threshold(); }
  bool has_own_thresholds() const override { return threshold_.k() > 1; }
  double ThresholdFor(Key key) const override;
  bool LosesTie(Key key, double distance) const override;
  void Prepare(Key key, int length, std::span<double> out) const override;
  void Accept(Key key, double distance) override;

  size_t size() const { return bests_.size(); }

  // Returns the bests in no order, and starts afresh.
  std::vector<ScoredKey> Take();

 private:
  const RecordingSet& recordings_;
  const Key width_;
  NonOverlapThreshold& threshold_;
  absl::flat_hash_map<Key, ScoredKey> bests_;  // By group.
  // At this size, the bests that the threshold has since ruled out are dropped.
  size_t purge_at_ = 1024;
};

}  // namespace warpkin::core
