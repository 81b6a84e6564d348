#include "server/db/items.h"

#include <algorithm>

#include "common/status_macros.h"
#include "server/db/catalog.h"
#include "server/db/errors.h"
#include "server/db/local_shard.h"

namespace warpkin::server::db {
namespace {

// What a delete takes away.
struct Removal {
  std::vector<std::string> ids;  // Each once.
  int64_t points = 0;
};

Removal RemovalOf(std::vector<ItemInfo> items) {
  std::ranges::sort(items, {}, &ItemInfo::metadata);
  const auto repeats = std::ranges::unique(items, {}, &ItemInfo::metadata);
  items.erase(repeats.begin(), repeats.end());
  Removal removal;
  for (const ItemInfo& item : items) {
    removal.ids.push_back(item.metadata->id);
    removal.points += item.length - item.first;
  }
  return removal;
}

}  // namespace

absl::StatusOr<Query> StoredQuery(const View& view, std::string_view id) {
  WK_ASSIGN_OR_RETURN(core::SeriesPtr series, view.shard().Fetch(id));
  return Query::Stored(std::move(series));
}

absl::StatusOr<std::vector<core::SeriesPtr>> GetSeries(const View& view,
                                                       const Selection& selection) {
  return view.shard().Fetch(selection);
}

absl::StatusOr<std::vector<ItemInfo>> ListItems(const View& view, const core::Filter& filter,
                                                std::string_view after, size_t limit) {
  return view.shard().List(filter, after, limit);
}

absl::StatusOr<size_t> DeleteItems(Context& context, const std::string& name,
                                   const Selection& selection) {
  WK_ASSIGN_OR_RETURN(const auto edit, context.catalog().BeginEdit(name, context.interruption()));
  if (!edit->current()) return NoSuchCollection(name);
  const Version& current = *edit->current();
  LocalShard shard(context, edit->collection(), edit->current());
  WK_ASSIGN_OR_RETURN(std::vector<ItemInfo> items, shard.Select(selection));
  if (items.empty()) return 0;
  Removal removal;
  WK_ASSIGN_OR_RETURN(const Version next, context.Compute([&](core::Job& job) {
    removal = RemovalOf(std::move(items));
    return current.Without(removal.ids, removal.points, job);
  }));
  context.WillFree(current.MemoryBytes() - std::min(current.MemoryBytes(), next.MemoryBytes()));
  const auto record = [&](Transaction& transaction) {
    return current.kind() == CollectionKind::kSeries
               ? transaction.DeleteSeries(name, removal.ids)
               : transaction.DeleteRecordings(name, removal.ids);
  };
  WK_RETURN_IF_ERROR(edit->Commit(next, record).status());
  return removal.ids.size();
}

}  // namespace warpkin::server::db
