#include "server/api/holders.h"

#include <algorithm>
#include <numeric>
#include <string_view>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/hash/hash.h"

namespace warpkin::server {

Caller CallerOf(const void* key, const std::string& peer) {
  const std::string_view connection = peer;
  const std::string_view host = connection.substr(0, connection.rfind(':'));
  const std::hash<std::string_view> hash;
  return {absl::HashOf(key), absl::HashOf(key, hash(host), 1), absl::HashOf(key, hash(connection))};
}

size_t FirstOfHeaviest(std::span<const Claim> claims) {
  std::vector<size_t> left(claims.size());
  std::iota(left.begin(), left.end(), 0);
  for (size_t circle = 0; circle < std::tuple_size_v<Caller>; ++circle) {
    const auto holder = [&](size_t i) { return claims[i].caller[circle]; };
    absl::flat_hash_map<size_t, size_t> weights;
    for (const size_t i : left) weights[holder(i)] += claims[i].weight;
    const auto weight = [&](size_t i) { return weights[holder(i)]; };
    const size_t heaviest = holder(*std::ranges::max_element(left, {}, weight));
    std::erase_if(left, [&](size_t i) { return holder(i) != heaviest; });
  }
  return left.front();
}

}  // namespace warpkin::server
