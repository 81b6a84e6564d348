#include "core/subsequence/overlap_group_collector.h"

#include <algorithm>

namespace warpkin::core {

double OverlapGroupCollector::ThresholdFor(Key key) const {
  const double shared = threshold_.threshold();
  const auto best = bests_.find(key / group_size_);
  return best == bests_.end() ? shared : std::min(shared, best->second.distance);
}

bool OverlapGroupCollector::LosesTie(Key key, double distance) const {
  const ScoredKey scored{.distance = distance, .key = key};
  if (scored > worst_seen_) return true;
  const auto best = bests_.find(key / group_size_);
  if (best != bests_.end() && scored > best->second) return true;
  worst_seen_ = threshold_.Worst();
  return scored > worst_seen_;
}

void OverlapGroupCollector::Prepare(Key key, int length, std::span<double> out) const {
  const auto [recording, start] = SubsequenceAt(recordings_, key);
  const Values values = recording.Read(start, length);
  core::Prepare(values.view(), length, recordings_.settings().normalize, out);
}

void OverlapGroupCollector::Accept(Key key, double distance) {
  if (LosesTie(key, distance)) return;
  const ScoredKey scored{.distance = distance, .key = key};
  bests_[key / group_size_] = scored;
  threshold_.Offer(scored);
  if (bests_.size() < purge_at_) return;
  const ScoredKey worst = threshold_.Worst();
  absl::erase_if(bests_, [worst](const auto& group) { return group.second > worst; });
  purge_at_ = std::max(purge_at_, 2 * bests_.size());
}

std::vector<ScoredKey> OverlapGroupCollector::Take() {
  std::vector<ScoredKey> bests;
  bests.reserve(bests_.size());
  for (const auto& group : bests_) bests.push_back(group.second);
  bests_.clear();
  return bests;
}

}  // namespace warpkin::core
