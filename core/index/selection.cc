#include "core/index/selection.h"

#include <algorithm>
#include <utility>

#include "common/status_macros.h"
#include "core/index/segment.h"

namespace warpkin::core {

absl::StatusOr<Selection> Selection::Of(const Snapshot& snapshot, const Filter& filter, Job& job) {
  Selection all;
  for (const Snapshot::LiveSegment& entry : snapshot.segments()) {
    std::shared_ptr<const RowSet> chosen = entry.live;
    int size = entry.live_count;
    if (!filter.MatchesEverything()) {
      WK_ASSIGN_OR_RETURN(RowSet matching, entry.segment->metadata().Select(filter, job));
      matching.Intersect(*entry.live);
      size = matching.Count();
      chosen = std::make_shared<const RowSet>(std::move(matching));
    }
    all.Add(*entry.segment, std::move(chosen), size);
  }
  return all;
}

void Selection::Add(const Segment& segment, std::shared_ptr<const RowSet> chosen, int size) {
  const auto note = [&](int length, size_t series) {
    shortest = count == 0 ? length : std::min(shortest, length);
    longest = std::max(longest, length);
    count += series;
    points += series * length;
  };
  const QuantizedRows& quantized = segment.rows();
  if (quantized.lengths != nullptr) {
    chosen->ForEach([&](int row) { note(quantized.Length(row), 1); });
  } else if (size > 0) {
    note(quantized.longest, size);
  }
  rows.push_back(size > 0 ? std::move(chosen) : nullptr);
}

}  // namespace warpkin::core
