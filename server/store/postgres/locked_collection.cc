// What series and recordings have in common, and series.
#include "server/store/postgres/locked_collection.h"

#include <algorithm>
#include <functional>
#include <memory>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "core/base/slices.h"
#include "server/store/postgres/heads.h"
#include "server/store/postgres/nodes.h"
#include "server/store/postgres/schema.h"

namespace warpkin::server::postgres {
namespace {

constexpr size_t kIdsAtOnce = 4'096;

}  // namespace

LockedCollection::LockedCollection(Connection& connection, CollectionHead head, int64_t sequence)
    : connection_(connection), head_(std::move(head)), sequence_(sequence) {}

const VersionId& LockedCollection::Change() {
  if (!changed_) head_.version = {head_.version.key, sequence_, core::NewIncarnation()};
  changed_ = true;
  return head_.version;
}

void LockedCollection::Count(int64_t hash, int64_t size, int64_t points) {
  Growth& growth = growth_[static_cast<int>(hash / kHashesInSlot)];
  growth.size += size;
  growth.points += points;
  head_.size += size;
  head_.points += points;
  Change();
}

void LockedCollection::ChangeSettings(const core::Settings& settings) {
  const int64_t before = head_.EstimateBytes();
  head_.settings = settings;
  growth_by_settings_ += head_.EstimateBytes() - before;
  Change();
}

void LockedCollection::Put(std::span<const core::SeriesPtr> series) {
  for (const core::SeriesPtr& one : series) {
    new_series_.push_back({HashOfId(one->id), new_series_.size(), one});
  }
}

absl::Status LockedCollection::Flush() {
  if (!new_series_.empty()) return FlushSeries();
  return new_recordings_.empty() ? absl::OkStatus() : FlushRecordings();
}

absl::Status LockedCollection::QueryByIds(
    const std::string& sql, const std::vector<std::string_view>& ids,
    absl::FunctionRef<absl::Status(size_t, const Row&)> take) {
  if (head_.size == 0) return absl::OkStatus();
  return core::ForEachSlice(std::span(ids), kIdsAtOnce, [&](auto slice) {
    const std::vector<std::string_view> some(slice.begin(), slice.end());
    const size_t before = slice.data() - ids.data();
    return connection_.Query(sql, {head_.version.key, HashesOf(some), some}, [&](const Row& row) {
      return take(before + row.Integer(row.columns.size() - 1) - 1, row);
    });
  });
}

absl::Status LockedCollection::Scan(const std::vector<std::string_view>& ids,
                                    absl::FunctionRef<absl::Status(core::Metadata)> take) {
  const std::string table = TableOf(head_.kind);
  const auto read = [&](const Row& row) -> absl::Status {
    WK_ASSIGN_OR_RETURN(core::Metadata metadata, MetadataIn(row, head_.kind));
    return take(std::move(metadata));
  };
  if (ids.empty()) {
    return connection_.CopyOut(absl::StrCat("SELECT id, label, tags FROM ", table, " WHERE ",
                                            ShardAt(head_.version.key, {}, sequence_)),
                               read);
  }
  return QueryByIds("SELECT found.*, number FROM" + ByIds(table, "id, label, tags"), ids,
                    [&](size_t, const Row& row) { return read(row); });
}

absl::Status LockedCollection::Kill(const std::vector<std::string_view>& ids) {
  const std::string table = TableOf(head_.kind);
  const bool of_series = head_.kind == CollectionKind::kSeries;
  const std::string sql =
      absl::StrCat("UPDATE ", table, " SET died = $4 WHERE ctid = ANY(ARRAY(SELECT found.ctid FROM",
                   ByIds(table, "ctid"), ")) RETURNING hash",
                   of_series ? ", octet_length(points) / 8 / channels" : "");
  return core::ForEachSlice(std::span(ids), kIdsAtOnce, [&](auto slice) {
    const std::vector<std::string_view> some(slice.begin(), slice.end());
    const auto count = [&](const Row& row) {
      if (of_series) Count(row.Integer(0), -1, -row.Integer(1));
      return absl::OkStatus();
    };
    return connection_.Query(sql, {head_.version.key, HashesOf(some), some, sequence_}, count);
  });
}

absl::Status LockedCollection::Delete(const std::vector<std::string_view>& ids) {
  if (head_.size == 0) return absl::OkStatus();
  if (head_.kind == CollectionKind::kSeries) return Kill(ids);
  WK_RETURN_IF_ERROR(ReadExtents(ids));
  std::vector<std::string_view> stored;
  for (const std::string_view id : ids) {
    const auto extent = extents_.extract(std::string(id));
    if (!extent) continue;
    Count(HashOfId(id), -1, extent.mapped().first - extent.mapped().length);
    head_.expired_points -= extent.mapped().first;
    stored.push_back(id);
  }
  return Kill(stored);
}

absl::Status LockedCollection::Relabel(std::span<const core::Metadata> entries) {
  constexpr size_t kSeriesAtOnce = 256;
  if (head_.kind == CollectionKind::kRecordings) return RelabelRecordings(entries);
  return core::ForEachSlice(entries, kSeriesAtOnce, [&](auto some) { return RelabelSeries(some); });
}

absl::Status LockedCollection::ReadSeries(
    const std::vector<std::string_view>& ids,
    absl::FunctionRef<absl::Status(size_t, core::SeriesPtr)> take) {
  if (head_.size == 0) return absl::OkStatus();
  for (const std::string_view id : ids) absent_.insert(HashOfId(id));
  return QueryByIds("SELECT found.*, number FROM" + ByIds("series", kSeriesColumns), ids,
                    [&](size_t index, const Row& row) -> absl::Status {
                      absent_.erase(HashOfId(ids[index]));
                      WK_ASSIGN_OR_RETURN(core::SeriesPtr series, SeriesIn(row));
                      return take(index, std::move(series));
                    });
}

absl::Status LockedCollection::RelabelSeries(std::span<const core::Metadata> entries) {
  std::vector<std::string_view> ids;
  for (const core::Metadata& entry : entries) ids.push_back(entry.id);
  WK_RETURN_IF_ERROR(ReadSeries(ids, [&](size_t index, const core::SeriesPtr& series) {
    Put(std::vector<core::SeriesPtr>{
        std::make_shared<core::Series>(core::Series{entries[index], series->values})});
    return absl::OkStatus();
  }));
  return Flush();
}

// In the order of their hashes, rows fill the index at one place, and each shard's lie together.
absl::Status LockedCollection::FlushSeries() {
  auto all = std::exchange(new_series_, {});
  // Of several with one id, the last that was put counts.
  std::ranges::sort(all, [](const NewSeries& a, const NewSeries& b) {
    if (a.hash != b.hash) return a.hash < b.hash;
    return std::tie(a.series->id, b.number) < std::tie(b.series->id, a.number);
  });
  const auto same_id = [](const NewSeries& a, const NewSeries& b) {
    return a.hash == b.hash && a.series->id == b.series->id;
  };
  all.erase(std::ranges::unique(all, same_id).begin(), all.end());

  std::vector<std::string_view> replaced;
  for (const auto& [hash, number, series] : all) {
    if (head_.size > 0 && !absent_.contains(hash)) replaced.push_back(series->id);
  }
  absent_ = {};
  WK_RETURN_IF_ERROR(Delete(replaced));
  auto next = all.begin();
  return connection_.CopyIn(CopyTarget("series", kSeriesColumns), [&](std::string& stream) {
    if (next == all.end()) return;
    const auto& [hash, number, series] = *next++;
    Count(hash, 1, series->values.length());
    AppendSeriesRow(head_.version, hash, *series, stream);
  });
}

absl::StatusOr<bool> LockedCollection::Finish() {
  WK_RETURN_IF_ERROR(Flush());
  if (!changed_) {
    // What this write found may have reached no standby yet. A commit that writes waits until it
    // has.
    WK_RETURN_IF_ERROR(
        connection_.Run("UPDATE collections SET size = size WHERE name = $1", {head_.name}));
    return false;
  }
  std::map<int, int64_t> bytes;
  CollectionHead part = head_;
  for (const auto& [slot, growth] : growth_) {
    part.size = growth.size;
    part.points = growth.points;
    bytes[slot] = part.EstimateBytes();
  }
  for (int slot = 0; growth_by_settings_ > 0 && slot < kSlots; ++slot) {
    bytes[slot] += growth_by_settings_ / kSlots;
  }
  WK_RETURN_IF_ERROR(RequireRoom(connection_, bytes));
  WK_RETURN_IF_ERROR(WriteHead(connection_, head_));
  return true;
}

}  // namespace warpkin::server::postgres
