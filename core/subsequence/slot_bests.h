#pragma once

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/cascade/result_collector.h"
#include "core/index/recording_set.h"
#include "core/subsequence/non_overlap_threshold.h"

namespace warpkin::core {

// The keys of stretches ascend with the id and then the start, and those of two recordings are far
// apart.
inline Key StretchKey(size_t recording, int64_t start) { return (Key{recording} << 32U) + start; }
inline int64_t StartOf(Key key) { return static_cast<int64_t>(key & 0xFFFFFFFFU); }
inline const Recording& RecordingOf(const RecordingSet& set, Key key) {
  return *set.recordings()[key >> 32U];
}

// Collects the best stretch of each slot: the `width` keys from a multiple of `width` on. These all
// overlap each other, so a slot holds one match at most, and its best so far is the limit for the
// rest. One thread uses it.
class SlotBests final : public ResultCollector {
 public:
  // Borrows the set and the anchors, which it feeds.
  SlotBests(const RecordingSet& recordings, int width, NonOverlapThreshold& anchors)
      : recordings_(recordings), width_(width), anchors_(anchors) {}

  double limit() const override { return anchors_.limit(); }
  bool has_rivals() const override { return anchors_.k() > 1; }
  double LimitFor(Key key) const override;
  bool LosesTie(Key key, double distance) const override;
  void Prepare(Key key, int length, std::span<double> out) const override;
  void Accept(Key key, double distance) override;

  size_t size() const { return bests_.size(); }

  // Returns the bests in no order, and starts afresh.
  std::vector<Rank> Take();

 private:
  const RecordingSet& recordings_;
  const Key width_;
  NonOverlapThreshold& anchors_;
  absl::flat_hash_map<Key, Rank> bests_;  // By slot.
  size_t purge_at_ =
      1024;  // At this size, those that the anchors have ruled out since are dropped.
};

}  // namespace warpkin::core
