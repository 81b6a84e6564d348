#include "core/index/selection.h"

#include <algorithm>
#include <utility>

#include "common/status_macros.h"
#include "core/index/segment.h"

namespace warpkin::core {

absl::StatusOr<Selection> Selection::Of(const Snapshot& snapshot, const Filter& filter, Job& job) {
  Selection all;
  const auto note = [&](int length, size_t series) {
    all.shortest = all.count == 0 ? length : std::min(all.shortest, length);
    all.longest = std::max(all.longest, length);
    all.count += series;
    all.points += series * length;
  };
  for (const Snapshot::LiveSegment& entry : snapshot.segments()) {
    std::shared_ptr<const RowSet> chosen = entry.live;
    int size = entry.live_count;
    if (!filter.MatchesEverything()) {
      WK_ASSIGN_OR_RETURN(RowSet matching, entry.segment->metadata().Select(filter, job));
      matching.Intersect(*entry.live);
      size = matching.Count();
      chosen = std::make_shared<const RowSet>(std::move(matching));
    }
    const QuantizedRows& quantized = entry.segment->rows();
    if (quantized.lengths != nullptr) {
      chosen->ForEach([&](int row) { note(quantized.Length(row), 1); });
    } else if (size > 0) {
      note(quantized.longest, size);
    }
    all.rows.push_back(size > 0 ? std::move(chosen) : nullptr);
  }
  return all;
}

}  // namespace warpkin::core
