#include "server/db/items.h"

#include <algorithm>
#include <memory>
#include <span>
#include <utility>

#include "common/status_macros.h"
#include "core/base/slices.h"
#include "core/base/yielding.h"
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

absl::StatusOr<Removal> RemovalOf(std::vector<ItemInfo> items, core::Job& job) {
  const auto by_address = [](const ItemInfo& a, const ItemInfo& b) {
    return a.metadata < b.metadata;
  };
  WK_RETURN_IF_ERROR(core::Sort(std::span(items), by_address, job));
  Removal removal;
  WK_RETURN_IF_ERROR(core::ForEachIndex(items.size(), job, [&](size_t i) {
    if (i > 0 && items[i].metadata == items[i - 1].metadata) return;
    removal.ids.push_back(items[i].metadata->id);
    removal.points += items[i].length - items[i].first;
  }));
  return removal;
}

class Deletion final : public Mutation {
 public:
  Deletion(Context& context, const std::string& name, const Selection& selection)
      : context_(context), name_(name), selection_(selection) {}

  absl::Status Apply(NextVersion& next) override {
    if (next.version() == nullptr) return NoSuchCollection(name_);
    WK_RETURN_IF_ERROR(context_.Compute([&](core::Job& job) { return next.Index(job); }));
    const auto before = std::make_shared<const Version>(*next.version());
    kind_ = before->kind();
    LocalShard shard(context_, context_.catalog().Find(name_), before);
    WK_ASSIGN_OR_RETURN(std::vector<ItemInfo> items, shard.Select(selection_));
    WK_ASSIGN_OR_RETURN(Version after,
                        context_.Compute([&](core::Job& job) -> absl::StatusOr<Version> {
                          WK_ASSIGN_OR_RETURN(removal_, RemovalOf(std::move(items), job));
                          return before->Without(removal_.ids, removal_.points, job);
                        }));
    context_.WillFree(before->MemoryBytes() - std::min(before->MemoryBytes(), after.MemoryBytes()));
    next.Set(std::move(after));
    return absl::OkStatus();
  }

  absl::Status Record(Transaction& transaction) const override {
    return kind_ == CollectionKind::kSeries ? transaction.DeleteSeries(name_, removal_.ids)
                                            : transaction.DeleteRecordings(name_, removal_.ids);
  }

  WriteSize size() const override {
    const bool few = !selection_.ids.empty() && selection_.ids.size() <= kFewItems;
    // One recording of a large collection may be long.
    const CollectionPtr collection = context_.catalog().Find(name_);
    const VersionPtr version = collection ? collection->Current() : nullptr;
    const bool long_items = version && version->kind() == CollectionKind::kRecordings &&
                            SizeOfWrite(version->points * sizeof(double)) == WriteSize::kLarge;
    return few && !long_items ? WriteSize::kSmall : WriteSize::kMedium;
  }

  Reach reach() const override { return {.selection = selection_}; }

  size_t count() const { return removal_.ids.size(); }

 private:
  Context& context_;
  const std::string& name_;
  const Selection& selection_;
  CollectionKind kind_ = CollectionKind::kSeries;
  Removal removal_;
};

}  // namespace

absl::StatusOr<Query> StoredQuery(const View& view, std::string_view id) {
  WK_ASSIGN_OR_RETURN(core::SeriesPtr series, view.shard().Fetch(id));
  return Query::Stored(std::move(series));
}

absl::StatusOr<std::vector<core::SeriesPtr>> GetSeries(const View& view,
                                                       const Selection& selection) {
  return view.shard().Fetch(selection);
}

absl::Status StreamSeries(const View& view, const Selection& selection,
                          Sink<std::span<const core::SeriesPtr>> take) {
  const auto send = [&](const Selection& part) {
    WK_ASSIGN_OR_RETURN(const std::vector<core::SeriesPtr> series, GetSeries(view, part));
    return take(series);
  };
  if (!view.spread()) return send(selection);
  constexpr size_t kMostAtOnce = 8'192;
  const size_t mean_length = view.points() / std::max<size_t>(view.size(), 1);
  const size_t mean_bytes = mean_length * view.settings().channels * sizeof(double);
  const size_t at_once = std::min(kMostAtOnce, view.context().ItemsAtOnce(mean_bytes));
  if (!selection.ids.empty()) {
    return core::ForEachSlice(std::span(selection.ids), at_once, [&](auto ids) {
      return send({{ids.begin(), ids.end()}, {}, selection.ignore_missing});
    });
  }
  std::string after;
  while (true) {
    WK_ASSIGN_OR_RETURN(const auto items, ListItems(view, selection.filter, after, at_once));
    Selection page;
    for (const ItemInfo& item : items) page.ids.push_back(item.metadata->id);
    if (!items.empty()) WK_RETURN_IF_ERROR(send(page));
    if (items.size() < at_once) return absl::OkStatus();
    after = page.ids.back();
  }
}

absl::StatusOr<std::vector<ItemInfo>> ListItems(const View& view, const core::Filter& filter,
                                                std::string_view after, size_t limit) {
  return view.shard().List(filter, after, limit);
}

absl::StatusOr<size_t> DeleteItems(Context& context, const std::string& name,
                                   const Selection& selection) {
  context.set_traffic(core::Traffic::kWrites);
  Deletion deletion(context, name, selection);
  WK_RETURN_IF_ERROR(context.catalog().Commit(name, deletion, context.interruption()).status());
  return deletion.count();
}

}  // namespace warpkin::server::db
