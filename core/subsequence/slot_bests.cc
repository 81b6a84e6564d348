#include "core/subsequence/slot_bests.h"

#include <algorithm>

namespace warpkin::core {

double SlotBests::LimitFor(Key key) const {
  const auto best = bests_.find(key / width_);
  return best == bests_.end() ? limit() : std::min(limit(), best->second.distance);
}

bool SlotBests::LosesTie(Key key, double distance) const {
  const Rank rank{distance, key};
  const auto best = bests_.find(key / width_);
  return (best != bests_.end() && rank > best->second) || rank > anchors_.Worst();
}

void SlotBests::Prepare(Key key, int length, std::span<double> out) const {
  core::Prepare(RecordingOf(recordings_, key).Read(StartOf(key), length).view(), length,
                recordings_.settings().normalize, out);
}

void SlotBests::Accept(Key key, double distance) {
  if (LosesTie(key, distance)) return;
  anchors_.Offer(bests_[key / width_] = {distance, key});
  if (bests_.size() < purge_at_) return;
  absl::erase_if(bests_,
                 [worst = anchors_.Worst()](const auto& slot) { return slot.second > worst; });
  purge_at_ = std::max(purge_at_, 2 * bests_.size());
}

std::vector<Rank> SlotBests::Take() {
  std::vector<Rank> ranks;
  ranks.reserve(bests_.size());
  for (const auto& slot : bests_) ranks.push_back(slot.second);
  bests_.clear();
  return ranks;
}

}  // namespace warpkin::core
