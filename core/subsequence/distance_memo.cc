#include "core/subsequence/distance_memo.h"

#include <algorithm>
#include <cmath>

namespace warpkin::core {

DistanceMemo::DistanceMemo(ValuesView pattern, Normalize normalize, ResultCollector& collector,
                           SearchStats& stats)
    : collector_(collector), stats_(stats), table_(pattern.length(), pattern.channels, normalize) {}

bool DistanceMemo::Begin(ValuesView values, int first, std::span<const Candidate> candidates,
                         Key first_key) {
  if (!table_.SeemsToRepeat(values, first, candidates)) return false;
  if (table_.full()) {
    table_.Clear();
    knowledge_.clear();
  }
  table_.Identify(values, first, candidates, shapes_);
  knowledge_.resize(table_.size());
  open_.assign(candidates.begin(), candidates.end());
  first_key_ = first_key;
  first_round_ = true;
  return true;
}

// `threshold` is the collector's, from now or earlier. It is tried first because that is cheaper.
bool DistanceMemo::IsOut(Key key, double least, double threshold) const {
  if (least < threshold) threshold = collector_.ThresholdFor(key);
  return least > threshold || (least == threshold && collector_.LosesTie(key, least));
}

bool DistanceMemo::TrySettle(Key key, const Knowledge& known, double threshold) {
  if (IsOut(key, known.least, threshold)) {
    ++stats_.PrunedAt(Stage::kPaa);
    return true;
  }
  if (!known.exact) return false;
  ++stats_.completed;
  collector_.Accept(key, known.least);
  return true;
}

void DistanceMemo::Settle(Key key, double distance) {
  TrySettle(key, {.least = distance, .exact = true}, threshold());
}

void DistanceMemo::Next(std::vector<Candidate>& unknown) {
  unknown.clear();
  const double threshold = collector_.threshold();
  size_t kept = 0;
  for (size_t i = 0; i < open_.size(); ++i) {
    const Key key = first_key_ + open_[i].index;
    Knowledge& known = knowledge_[shapes_[i]];
    if (first_round_ && known.learning) {
      open_[kept] = open_[i];
      shapes_[kept] = shapes_[i];
      ++kept;
    } else if (!TrySettle(key, known, threshold)) {
      known.learning = true;
      learning_.emplace(key, shapes_[i]);
      unknown.push_back(open_[i]);
    }
  }
  open_.resize(kept);
  first_round_ = false;
}

void DistanceMemo::Accept(Key key, double distance) {
  if (const auto entry = learning_.find(key); entry != learning_.end()) {
    knowledge_[entry->second] = {.least = distance, .exact = true};
  }
  collector_.Accept(key, distance);
}

void DistanceMemo::Learn() {
  for (const auto& [key, shape] : learning_) {
    Knowledge& known = knowledge_[shape];
    known.learning = false;
    if (known.exact) continue;
    // It was pruned under a threshold that was no lower than the present one.
    known.least = std::max(known.least, std::nextafter(ThresholdFor(key), HUGE_VAL));
  }
  learning_.clear();
}

}  // namespace warpkin::core
