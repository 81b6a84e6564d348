// A set of shards: a watch's steps.
#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

#include "common/status_macros.h"
#include "server/db/cluster/shard_set.h"

namespace warpkin::server::db {

absl::StatusOr<std::vector<RecordingState>> ShardSet::ListChanged(const core::Filter& filter,
                                                                  int64_t since) {
  const auto list = [&](ShardNumber, Shard& shard) { return shard.ListChanged(filter, since); };
  WK_ASSIGN_OR_RETURN(auto lists, router_.Gather<std::vector<RecordingState>>(list));
  std::vector<RecordingState> all;
  for (std::vector<RecordingState>& states : lists)
    std::ranges::move(states, std::back_inserter(all));
  return all;
}

absl::StatusOr<WatchReports> ShardSet::Advance(const core::Watcher& watcher,
                                               std::span<const WatchLeg> legs) {
  // The shards move copies of the tracks, since one may fail after another has moved its own.
  std::vector<core::Track> tracks;
  std::vector<WatchReports> parts;
  const auto holder = [&](size_t leg, int count) {
    return ShardNumber::Holding(legs[leg].id, count).index;
  };
  WK_RETURN_IF_ERROR(router_.WithSomeSet([&](int count) {
    tracks.clear();
    for (const WatchLeg& leg : legs) tracks.push_back(*leg.track);
    parts.assign(count, {});
    const auto advance = [&](int index, std::span<const size_t> places, Shard& shard) {
      std::vector<WatchLeg> own;
      for (const size_t leg : places) own.push_back({legs[leg].id, &tracks[leg], legs[leg].until});
      WK_ASSIGN_OR_RETURN(parts[index], shard.Advance(watcher, own));
      for (WatchReports::OfLeg& of_leg : parts[index].legs) of_leg.leg = places[of_leg.leg];
      return absl::OkStatus();
    };
    return router_.Deal(count, legs.size(), holder, advance);
  }));
  for (size_t leg = 0; leg < legs.size(); ++leg) *legs[leg].track = std::move(tracks[leg]);
  WatchReports all;
  for (WatchReports& part : parts) {
    all.stats += part.stats;
    std::ranges::move(part.legs, std::back_inserter(all.legs));
  }
  std::ranges::sort(all.legs, {}, &WatchReports::OfLeg::leg);
  return all;
}

}  // namespace warpkin::server::db
