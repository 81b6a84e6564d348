#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/cascade/result_collector.h"
#include "core/index/recording_set.h"
#include "core/measure/spacing.h"
#include "core/subsequence/non_overlap_threshold.h"

namespace warpkin::core {

// The keys of subsequences ascend with the id and then the start, and those of two recordings are
// more than twice SpacingOfKeys apart. `index` is the recording's in its set.
inline Key SubsequenceKey(size_t index, const Recording& recording, int64_t start) {
  static_assert(3 * kMaxRecordingLength < int64_t{1} << 32U);
  return (Key{index} << 32U) + (start - recording.first());
}

inline Key SpacingOfKeys(Spacing spacing, int width) {
  return std::min(spacing.PointsFor(width), kMaxRecordingLength);
}

struct Subsequence {
  const Recording& recording;
  int64_t start;
};

inline Subsequence SubsequenceAt(const RecordingSet& set, Key key) {
  const Recording& recording = *set.recordings()[key >> 32U];
  return {recording, recording.first() + static_cast<int64_t>(key & 0xFFFFFFFFU)};
}

// Collects the best subsequence of each overlap group: the `group_size` keys from a multiple of it
// on. These all clash with each other, so a group holds one match at most, and its best so far is
// the threshold for the rest. One thread uses it.
class OverlapGroupCollector final : public ResultCollector {
 public:
  // Borrows the set and the threshold, which it feeds.
  OverlapGroupCollector(const RecordingSet& recordings, Key group_size,
                        NonOverlapThreshold& threshold)
      : recordings_(recordings),
        group_size_(group_size),
        threshold_(threshold),
        worst_seen_(threshold.Worst()) {}

  // Promises that the candidates until the next Focus are in the group of `key`, whose threshold
  // then serves every stage of the cascade. No earlier candidate may still be in the cascade.
  void Focus(Key key) { focus_ = key; }

  double threshold() const override {
    return focus_ ? ThresholdFor(*focus_) : threshold_.threshold();
  }
  bool has_own_thresholds() const override { return threshold_.k() > 1 && group_size_ > 1; }
  double ThresholdFor(Key key) const override;
  bool LosesTie(Key key, double distance) const override;
  void Prepare(Key key, int length, std::span<double> out) const override;
  void Accept(Key key, double distance) override;

  size_t size() const { return bests_.size(); }

  // Returns the bests in no order, and starts afresh.
  std::vector<ScoredKey> Take();

 private:
  const RecordingSet& recordings_;
  const Key group_size_;
  NonOverlapThreshold& threshold_;
  mutable ScoredKey worst_seen_;  // The threshold's Worst, now or earlier. It saves taking a lock.
  std::optional<Key> focus_;
  absl::flat_hash_map<Key, ScoredKey> bests_;  // By group.
  // At this size, the bests that the threshold has since ruled out are dropped.
  size_t purge_at_ = 1024;
};

}  // namespace warpkin::core
