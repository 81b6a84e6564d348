#pragma once

#include <chrono>
#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

namespace warpkin::server {

// What decides whether a connection keeps its place.
struct Occupant {
  std::string_view peer;  // HOST:PORT.
  bool used = false;      // Whether it has ever made a call.
  bool has_calls = false;
  bool at_work = false;  // Whether the server is computing for one of those.
  bool closing = false;
  std::chrono::steady_clock::time_point last_used;
};

// The indices of the connections to close when a server has its `limit` of them: unused ones, and
// then the idlest of the host that has most. It picks a few at once, so that a flood does not cost
// a pass over all for each newcomer.
std::vector<size_t> ChooseEvictions(std::span<const Occupant> occupants, size_t limit);

}  // namespace warpkin::server
