#include "core/eval/vote.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"

namespace warpkin::core {
namespace {

// Relative to the nearest voter's weight, since 1 / distance can overflow.
double WeightOf(double distance, double nearest, Weights weights) {
  return weights == Weights::kUniform || distance == nearest ? 1 : nearest / distance;
}

}  // namespace

std::vector<Vote> CountVotes(std::span<const Voter> voters, Weights weights) {
  std::vector<Vote> votes;
  absl::flat_hash_map<std::string_view, size_t> places;
  double total = 0;
  for (const auto& [label, distance] : voters) {
    const auto [place, first] = places.emplace(label, votes.size());
    if (first) votes.push_back({.label = std::string(label), .nearest_distance = distance});
    const double weight = WeightOf(distance, voters.front().distance, weights);
    ++votes[place->second].count;
    votes[place->second].share += weight;
    total += weight;
  }
  for (Vote& vote : votes) vote.share /= total;
  std::ranges::sort(votes, [&](const Vote& a, const Vote& b) {
    if (a.share != b.share) return a.share > b.share;
    return places.at(a.label) < places.at(b.label);
  });
  return votes;
}

}  // namespace warpkin::core
