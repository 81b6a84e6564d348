#include "server/net/eviction.h"

#include <algorithm>
#include <cstdint>
#include <tuple>
#include <unordered_map>

namespace warpkin::server {
namespace {

using Clock = std::chrono::steady_clock;

enum class Worth : uint8_t { kNeverUsed, kIdle, kWaiting, kAtWork };

std::string_view HostOf(std::string_view peer) { return peer.substr(0, peer.rfind(':')); }

}  // namespace

std::vector<size_t> ChooseEvictions(std::span<const Occupant> occupants, size_t limit) {
  std::unordered_map<std::string_view, int> by_host;
  size_t never_used = 0;
  for (const Occupant& occupant : occupants) {
    ++by_host[HostOf(occupant.peer)];
    never_used += occupant.used ? 0 : 1;
  }
  const auto worth_of = [&, now = Clock::now()](const Occupant& occupant) {
    // While there are few of them, those without a call yet are newcomers about to make one.
    if (!occupant.used && never_used > limit / 8) return Worth::kNeverUsed;
    if (occupant.at_work) return Worth::kAtWork;
    const bool quiet = now - occupant.last_used > std::chrono::seconds(1);
    return !occupant.has_calls && quiet ? Worth::kIdle : Worth::kWaiting;
  };
  std::vector<std::tuple<int, Worth, Clock::time_point, size_t>> order;
  for (size_t i = 0; i < occupants.size(); ++i) {
    const Occupant& occupant = occupants[i];
    if (occupant.closing) continue;
    const Worth worth = worth_of(occupant);
    const bool spare = worth <= Worth::kIdle && !occupant.used;
    const int host_rank =
        spare ? -static_cast<int>(occupants.size()) - 1 : -by_host[HostOf(occupant.peer)];
    order.emplace_back(host_rank, worth, occupant.last_used, i);
  }
  std::ranges::sort(order);
  std::vector<size_t> chosen(std::min(order.size(), limit / 32 + 1));
  for (size_t i = 0; i < chosen.size(); ++i) chosen[i] = std::get<size_t>(order[i]);
  return chosen;
}

}  // namespace warpkin::server
