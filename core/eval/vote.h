#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace warpkin::core {

// How much each neighbour's vote counts.
enum class Weights : uint8_t {
  kUniform,
  kDistance,  // 1 / distance. If any neighbour is at distance 0, only those count, all the same.
};

struct Voter {
  std::string_view label;
  double distance = 0;
};

struct Vote {
  std::string label;
  size_t count = 0;
  double nearest_distance = 0;  // Of the label's nearest voter.
  double share = 0;             // Of the weight of all votes.
};

// `voters` are nearest first. The winner comes first: by share, then by the rank of the label's
// nearest voter.
std::vector<Vote> CountVotes(std::span<const Voter> voters, Weights weights);

}  // namespace warpkin::core
