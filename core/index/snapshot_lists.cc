// The lists of a snapshot's series: by filter, and against an earlier snapshot.
#include <algorithm>
#include <limits>
#include <queue>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "common/status_macros.h"
#include "core/base/yielding.h"
#include "core/index/segment.h"
#include "core/index/selection.h"
#include "core/index/snapshot.h"

namespace warpkin::core {
namespace {

using LiveSegment = Snapshot::LiveSegment;

// The selected rows of a segment that are still to be listed, in id order.
struct Cursor {
  const Segment* segment;
  const RowSet* selected;
  std::span<const int> rows;

  // Moves on to a selected row, and says whether there is one.
  bool Settle() {
    const auto is_selected = [&](int row) { return selected->Contains(row); };
    rows = {std::ranges::find_if(rows, is_selected), rows.end()};
    return !rows.empty();
  }
  const SeriesPtr& series() const { return segment->series(rows.front()); }
  bool operator<(const Cursor& other) const { return IdLess(other.series()->id, series()->id); }
};

// The series that are live in `segments` but not at the same row of the same segment in `others`.
std::vector<const SeriesPtr*> OnlyIn(std::span<const LiveSegment> segments,
                                     std::span<const LiveSegment> others) {
  absl::flat_hash_map<const Segment*, const RowSet*> other_rows;
  for (const LiveSegment& other : others) other_rows[other.segment.get()] = other.live.get();
  std::vector<const SeriesPtr*> series;
  for (const LiveSegment& entry : segments) {
    const RowSet* shared = other_rows[entry.segment.get()];
    if (shared == entry.live.get()) continue;
    RowSet rows = *entry.live;
    if (shared != nullptr) rows.Subtract(*shared);
    rows.ForEach([&](int row) { series.push_back(&entry.segment->series(row)); });
  }
  return series;
}

}  // namespace

absl::StatusOr<std::vector<SeriesPtr>> Snapshot::List(const Filter& filter, std::string_view after,
                                                      size_t limit, Job& job) const {
  WK_ASSIGN_OR_RETURN(const Selection selection, Selection::Of(*this, filter, job));
  std::priority_queue<Cursor> cursors;
  for (size_t i = 0; i < segments_.size(); ++i) {
    const Segment& segment = *segments_[i].segment;
    Cursor cursor{.segment = &segment,
                  .selected = selection.rows[i].get(),
                  .rows = segment.metadata().After(after)};
    if (cursor.selected != nullptr && cursor.Settle()) cursors.push(cursor);
  }
  std::vector<SeriesPtr> page;
  WK_RETURN_IF_ERROR(ForEachIndex(std::min(limit, selection.count), job, [&](size_t) {
    if (cursors.empty()) return;
    Cursor cursor = cursors.top();
    cursors.pop();
    page.push_back(cursor.series());
    cursor.rows = cursor.rows.subspan(1);
    if (cursor.Settle()) cursors.push(cursor);
  }));
  return page;
}

absl::StatusOr<std::vector<SeriesPtr>> Snapshot::All(Job& job) const {
  return List({}, "", std::numeric_limits<size_t>::max(), job);
}

absl::StatusOr<Snapshot::Changes> Snapshot::ChangesSince(const Snapshot& earlier, Job& job) const {
  const std::vector<const SeriesPtr*> before = OnlyIn(earlier.segments_, segments_);
  const std::vector<const SeriesPtr*> now = OnlyIn(segments_, earlier.segments_);
  // A series that a merge has moved is in both lists.
  absl::flat_hash_set<const Series*> gone;
  gone.reserve(before.size());
  Changes changes;
  WK_RETURN_IF_ERROR(
      ForEachIndex(before.size(), job, [&](size_t i) { gone.insert(before[i]->get()); }));
  WK_RETURN_IF_ERROR(ForEachIndex(now.size(), job, [&](size_t i) {
    if (gone.erase(now[i]->get()) == 0) changes.added.push_back(*now[i]);
  }));
  WK_RETURN_IF_ERROR(ForEachIndex(before.size(), job, [&](size_t i) {
    if (gone.contains(before[i]->get())) changes.removed.push_back(*before[i]);
  }));
  return changes;
}

}  // namespace warpkin::core
