// A set of shards: looking up items, and searching under the primary measure.
#include "server/db/cluster/shard_set.h"

#include <algorithm>
#include <iterator>

#include "absl/container/flat_hash_set.h"
#include "common/status_macros.h"
#include "core/base/yielding.h"
#include "server/db/cluster/rounds.h"
#include "server/db/distances.h"
#include "server/db/errors.h"
#include "server/db/outline.h"

namespace warpkin::server::db {
namespace {

const std::string& IdOf(const ItemInfo& item) { return item.metadata->id; }
const std::string& IdOf(const core::SeriesPtr& series) { return series->id; }

template <class Item>
absl::StatusOr<std::vector<Item>> JoinInIdOrder(const Context& context,
                                                std::vector<std::vector<Item>> lists) {
  std::vector<Item> all;
  for (std::vector<Item>& list : lists) std::ranges::move(list, std::back_inserter(all));
  const auto by_id = [](const Item& a, const Item& b) { return core::IdLess(IdOf(a), IdOf(b)); };
  WK_RETURN_IF_ERROR(
      context.Compute([&](core::Job& job) { return core::Sort(std::span(all), by_id, job); }));
  return all;
}

// Whether a search gains from learning the k-th distance of other shards.
bool HasUseForThresholds(const core::SearchOptions& options, size_t candidates) {
  return options.k < candidates && options.pruning != core::Pruning::kNone;
}

}  // namespace

absl::StatusOr<std::vector<ItemInfo>> ShardSet::List(const core::Filter& filter,
                                                     std::string_view after, size_t limit) {
  const auto list = [&](ShardNumber, Shard& shard) { return shard.List(filter, after, limit); };
  WK_ASSIGN_OR_RETURN(auto lists, router_.Gather<std::vector<ItemInfo>>(list));
  WK_ASSIGN_OR_RETURN(std::vector<ItemInfo> items, JoinInIdOrder(context_, std::move(lists)));
  items.resize(std::min(limit, items.size()));
  return items;
}

absl::StatusOr<core::SeriesPtr> ShardSet::Fetch(std::string_view id) {
  const auto found = prefetched_.find(std::string(id));
  if (found == prefetched_.end()) {
    return router_.AskHolder<core::SeriesPtr>(id, [&](Shard& shard) { return shard.Fetch(id); });
  }
  if (found->second == nullptr) return NoSuchId(id, CollectionKind::kSeries);
  return found->second;
}

absl::StatusOr<std::vector<core::SeriesPtr>> ShardSet::Fetch(const Selection& selection) {
  if (selection.ids.empty()) {
    const auto fetch = [&](ShardNumber, Shard& shard) { return shard.Fetch(selection); };
    WK_ASSIGN_OR_RETURN(auto lists, router_.Gather<std::vector<core::SeriesPtr>>(fetch));
    return JoinInIdOrder(context_, std::move(lists));
  }
  WK_ASSIGN_OR_RETURN(const SeriesById fetched, FetchByIds(selection.ids));
  std::vector<core::SeriesPtr> selected;
  for (const std::string_view id : selection.ids) {
    if (const auto found = fetched.find(id); found != fetched.end()) {
      selected.push_back(found->second);
    } else if (!selection.ignore_missing) {
      return NoSuchId(id, CollectionKind::kSeries);
    }
  }
  return selected;
}

absl::Status ShardSet::Prefetch(std::span<const std::string_view> ids) {
  prefetched_.clear();
  if (ids.empty()) return absl::OkStatus();
  WK_ASSIGN_OR_RETURN(SeriesById fetched, FetchByIds(ids));
  for (const std::string_view id : ids) prefetched_[std::string(id)] = fetched[id];
  return absl::OkStatus();
}

absl::StatusOr<ShardSet::SeriesById> ShardSet::FetchByIds(std::span<const std::string_view> ids) {
  const absl::flat_hash_set<std::string_view> each_once(ids.begin(), ids.end());
  const std::vector<std::string_view> distinct(each_once.begin(), each_once.end());
  const auto holder = [&](size_t i, int count) {
    return ShardNumber::Holding(distinct[i], count).index;
  };
  std::vector<std::vector<core::SeriesPtr>> lists;
  const auto fetch = [&](int index, std::span<const size_t> places, Shard& shard) {
    Selection selection{.ignore_missing = true};
    for (const size_t place : places) selection.ids.push_back(distinct[place]);
    WK_ASSIGN_OR_RETURN(lists[index], shard.Fetch(selection));
    return absl::OkStatus();
  };
  WK_RETURN_IF_ERROR(router_.WithSomeSet([&](int count) {
    lists.assign(count, {});
    return router_.Deal(count, distinct.size(), holder, fetch);
  }));
  SeriesById fetched;
  for (const std::vector<core::SeriesPtr>& list : lists) {
    for (const core::SeriesPtr& series : list) fetched.emplace(series->id, series);
  }
  return fetched;
}

absl::StatusOr<std::vector<Answer>> ShardSet::Search(Queries queries,
                                                     const core::SearchOptions& options) {
  const auto search = [&](Shard& shard, Queries some) { return shard.Search(some, options); };
  return Rounds<Query, Answer>::Run(router_, queries, options.k,
                                    HasUseForThresholds(options, head_.size), search);
}

absl::Status ShardSet::Distances(const DistanceSpec& distance, Queries rows, Queries columns,
                                 const ProgressWriter& /*progress*/,
                                 Sink<std::span<const double>> take) {
  if (distance.snn) return SnnDistances(distance.comparison, *distance.snn, rows, columns, take);
  return ForEachBlockOfRows(context_, rows, columns.size(), take, [&](Queries block) {
    return PrimaryDistances(distance.comparison, block, columns);
  });
}

// Each shard takes the columns that it holds, and a share of the others.
absl::StatusOr<std::vector<double>> ShardSet::PrimaryDistances(const core::Comparison& comparison,
                                                               Queries rows, Queries columns) {
  std::vector<double> distances(rows.size() * columns.size());
  const auto index_of = [&](size_t column, int count) {
    if (columns[column].stored)
      return ShardNumber::Holding(columns[column].stored->id, count).index;
    return static_cast<int>((router_.FirstShard(count) + column) % count);
  };
  const auto measure = [&](int /*index*/, std::span<const size_t> places, Shard& shard) {
    std::vector<Query> own;
    for (const size_t column : places) own.push_back(columns[column]);
    size_t done = 0;
    return shard.Distances({comparison}, rows, own, {}, [&](std::span<const double> block) {
      for (const double distance : block) {
        distances[done / own.size() * columns.size() + places[done % own.size()]] = distance;
        ++done;
      }
      return absl::OkStatus();
    });
  };
  WK_RETURN_IF_ERROR(router_.WithSomeSet(
      [&](int count) { return router_.Deal(count, columns.size(), index_of, measure); }));
  return distances;
}

absl::StatusOr<LocatedRange> ShardSet::Locate(const RecordingRange& range) {
  return router_.AskHolder<LocatedRange>(range.id,
                                         [&](Shard& shard) { return shard.Locate(range); });
}

absl::StatusOr<Points> ShardSet::Read(std::string_view id, int64_t start, int count) {
  return router_.AskHolder<Points>(id, [&](Shard& shard) { return shard.Read(id, start, count); });
}

absl::StatusOr<RecordingOutline> ShardSet::Outline(const RecordingRange& range, int pixels) {
  return router_.AskHolder<RecordingOutline>(
      range.id, [&](Shard& shard) { return shard.Outline(range, pixels); });
}

absl::StatusOr<std::vector<Matches>> ShardSet::Find(std::span<const Pattern> patterns,
                                                    const core::SearchOptions& options,
                                                    const core::FindOptions& find_options) {
  const auto find = [&](Shard& shard, std::span<const Pattern> some) {
    return shard.Find(some, options, find_options);
  };
  return Rounds<Pattern, Matches>::Run(router_, patterns, options.k,
                                       HasUseForThresholds(options, head_.points), find);
}

absl::StatusOr<ProfilePart> ShardSet::DistanceProfile(std::string_view id,
                                                      const core::SearchRange& range,
                                                      int most_starts, core::ValuesView pattern,
                                                      const core::Comparison& comparison) {
  return router_.AskHolder<ProfilePart>(id, [&](Shard& shard) {
    return shard.DistanceProfile(id, range, most_starts, pattern, comparison);
  });
}

}  // namespace warpkin::server::db
