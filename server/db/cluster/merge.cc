#include "server/db/cluster/merge.h"

#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

namespace warpkin::server::db {
namespace {

// Without SNN, the first two members are 0 for all.
bool Nearer(const Neighbor& a, const Neighbor& b) {
  if (a.shared != b.shared) return a.shared > b.shared;
  if (a.primary_distance != b.primary_distance) return a.primary_distance < b.primary_distance;
  if (a.distance != b.distance) return a.distance < b.distance;
  return core::IdLess(a.id, b.id);
}

template <class Item, class Less>
void MergeSorted(std::vector<Item> more, const Less& less, std::vector<Item>& items) {
  std::vector<Item> merged;
  merged.reserve(items.size() + more.size());
  std::merge(std::make_move_iterator(items.begin()), std::make_move_iterator(items.end()),
             std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()),
             std::back_inserter(merged), less);
  items = std::move(merged);
}

double LastDistance(const Answer& answer) {
  return answer.neighbors.empty() ? -1 : answer.neighbors.back().distance;
}

}  // namespace

void Merge(Answer more, size_t k, Answer& answer) {
  answer.stats += more.stats;
  answer.seconds += more.seconds;
  answer.resampled |= more.resampled;
  const double last_before = LastDistance(answer);
  const double last_of_more = LastDistance(more);
  std::vector<Neighbor>& neighbors = answer.neighbors;
  MergeSorted(std::move(more.neighbors), Nearer, neighbors);
  if (neighbors.size() < k) return;

  const double last = neighbors[k - 1].distance;
  if (last_before != last) answer.ties_left_out.clear();
  if (last_of_more == last) {
    for (const auto& [label, count] : more.ties_left_out) answer.ties_left_out[label] += count;
  }
  for (size_t i = k; i < neighbors.size() && neighbors[i].distance == last; ++i) {
    ++answer.ties_left_out[neighbors[i].label];
  }
  neighbors.resize(k);
}

void Merge(Matches more, size_t k, Matches& found) {
  found.length = more.length;
  found.stats += more.stats;
  found.seconds += more.seconds;
  if (more.note.rank > found.note.rank) found.note = std::move(more.note);
  if (found.stats.candidates > 0) found.note = {};
  for (Matches::Match& match : more.matches) match.recording += found.recordings.size();
  for (Matches::Match& match : more.crowded_out) match.recording += found.recordings.size();
  std::ranges::move(more.recordings, std::back_inserter(found.recordings));
  const auto better = [&](const Matches::Match& a, const Matches::Match& b) {
    if (a.distance != b.distance) return a.distance < b.distance;
    if (a.recording == b.recording) return a.start < b.start;
    return core::IdLess(found.recordings[a.recording].id, found.recordings[b.recording].id);
  };
  MergeSorted(std::move(more.matches), better, found.matches);
  MergeSorted(std::move(more.crowded_out), better, found.crowded_out);
  if (found.matches.size() < k) return;
  found.matches.resize(k);
  std::erase_if(found.crowded_out,
                [&](const Matches::Match& match) { return !better(match, found.matches.back()); });
}

}  // namespace warpkin::server::db
