// The local shard's look-ups by id and by filter.
#include <algorithm>
#include <limits>

#include "common/status_macros.h"
#include "core/base/yielding.h"
#include "core/series/validate.h"
#include "server/db/errors.h"
#include "server/db/local_shard.h"

namespace warpkin::server::db {
namespace {

absl::StatusOr<std::vector<core::SeriesPtr>> Matching(const core::Snapshot& snapshot,
                                                      const core::Filter& filter,
                                                      std::string_view after, size_t limit,
                                                      core::Job& job) {
  return snapshot.List(filter, after, limit, job);
}

absl::StatusOr<std::vector<core::RecordingPtr>> Matching(const core::RecordingSet& set,
                                                         const core::Filter& filter,
                                                         std::string_view after, size_t limit,
                                                         core::Job& job) {
  std::vector<core::RecordingPtr> matching;
  const core::RecordingTree& all = set.recordings();
  for (auto next = all.After(after); next != all.end() && matching.size() < limit; ++next) {
    WK_RETURN_IF_ERROR(job.Poll());
    if (filter.Matches((*next)->metadata())) matching.push_back(*next);
  }
  return matching;
}

// `content` is a Snapshot or a RecordingSet.
template <class Content, class Item = decltype(std::declval<Content>().Find(""))>
absl::StatusOr<std::vector<Item>> Selected(const Content& content, CollectionKind kind,
                                           const Selection& selection, core::Job& job) {
  if (selection.ids.empty()) {
    return Matching(content, selection.filter, "", std::numeric_limits<size_t>::max(), job);
  }
  std::vector<Item> selected;
  for (const std::string_view id : selection.ids) {
    WK_RETURN_IF_ERROR(job.Poll());
    if (Item found = content.Find(id)) {
      selected.push_back(std::move(found));
    } else if (!selection.ignore_missing) {
      return NoSuchId(id, kind);
    }
  }
  return selected;
}

ItemInfo InfoOf(core::SeriesPtr series) {
  ItemInfo info{.length = series->values.length(), .channels = series->values.channels};
  info.metadata = std::move(series);
  return info;
}

ItemInfo InfoOf(const core::RecordingPtr& recording) {
  ItemInfo info{.metadata = {recording, &recording->metadata()},
                .first = recording->first(),
                .length = recording->length(),
                .channels = recording->channels(),
                .clock = recording->clock(),
                .incarnation = recording->incarnation()};
  if (info.clock == core::Clock::kNone || recording->held() == 0) return info;
  info.first_time = recording->TimeAt(info.first);
  info.last_time = recording->last_time();
  return info;
}

template <class Item>
absl::StatusOr<std::vector<ItemInfo>> InfoOfEach(absl::StatusOr<std::vector<Item>> found,
                                                 core::Job& job) {
  WK_ASSIGN_OR_RETURN(std::vector<Item> items, std::move(found));
  std::vector<ItemInfo> infos;
  infos.reserve(items.size());
  const auto describe = [&](size_t i) { infos.push_back(InfoOf(std::move(items[i]))); };
  WK_RETURN_IF_ERROR(core::ForEachIndex(items.size(), job, describe));
  return infos;
}

}  // namespace

absl::StatusOr<std::vector<ItemInfo>> LocalShard::List(const core::Filter& filter,
                                                       std::string_view after, size_t limit) {
  return context_.Compute([&](core::Job& job) {
    const auto list = [&](const auto& content) {
      return InfoOfEach(Matching(content, filter, after, limit, job), job);
    };
    return std::visit(list, version_->content);
  });
}

absl::StatusOr<std::vector<ItemInfo>> LocalShard::Select(const Selection& selection) {
  return context_.Compute([&](core::Job& job) {
    const auto select = [&](const auto& content) {
      return InfoOfEach(Selected(content, version_->kind(), selection, job), job);
    };
    return std::visit(select, version_->content);
  });
}

absl::StatusOr<core::SeriesPtr> LocalShard::Fetch(std::string_view id) {
  if (core::SeriesPtr series = snapshot().Find(id)) return series;
  return NoSuchId(id, CollectionKind::kSeries);
}

absl::StatusOr<std::vector<core::SeriesPtr>> LocalShard::Fetch(const Selection& selection) {
  return context_.Compute([&](core::Job& job) {
    return Selected(snapshot(), CollectionKind::kSeries, selection, job);
  });
}

absl::StatusOr<LocatedRange> LocalShard::Locate(const RecordingRange& range) {
  const core::RecordingPtr recording = version_->recordings().Find(range.id);
  if (!recording) return NoSuchId(range.id, CollectionKind::kRecordings);
  const int64_t length = recording->length();
  if (range.start > length) return PastTheEnd(range.id, length, range.start);
  if (range.times && recording->clock() == core::Clock::kNone) {
    return absl::FailedPreconditionError("recording " + core::Quoted(range.id) +
                                         " has no times to read by");
  }
  core::SearchRange asked{.times = range.times.value_or(core::TimeRange())};
  const bool counted = range.length > 0 && range.length != RecordingRange().length;
  if (range.start > 0 || counted) asked.from_position = range.start;
  WK_ASSIGN_OR_RETURN(const core::PositionRange held, core::PointsWithin(*recording, asked));
  const int64_t end =
      std::min(held.end, range.start + std::min(range.length, length - range.start));
  return LocatedRange{InfoOf(recording), held.start, std::max(held.start, end)};
}

absl::StatusOr<Points> LocalShard::Read(std::string_view id, int64_t start, int count) {
  const core::RecordingPtr recording = version_->recordings().Find(id);
  if (!recording) return NoSuchId(id, CollectionKind::kRecordings);
  return Points{start, recording->Read(start, count), recording->ReadTimes(start, count)};
}

}  // namespace warpkin::server::db
