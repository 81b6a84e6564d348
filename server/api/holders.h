#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>

namespace warpkin::server {

// Who makes a call, in ever narrower circles: its key, its host under that key, and its connection.
// Many clients may share the first two, and one client may have many of the last.
using Caller = std::array<size_t, 3>;

// `key` is any address that stands for the key. `peer` is as in Transport::Peer.
Caller CallerOf(const void* key, const std::string& peer);

// Something that a caller holds and could lose.
struct Claim {
  Caller caller;
  size_t weight = 1;
};

// The index of the first claim of whoever holds most: the heaviest connection of the heaviest host
// of the heaviest key. Between equals, the earlier claim decides. There must be a claim.
size_t FirstOfHeaviest(std::span<const Claim> claims);

}  // namespace warpkin::server
