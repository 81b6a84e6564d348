#include "core/knn/selection.h"

#include <algorithm>
#include <utility>

#include "core/index/segment.h"

namespace warpkin::core {

Selection Selection::Of(const Snapshot& snapshot, const Filter& filter) {
  Selection all;
  const auto note = [&](int length, size_t series) {
    all.shortest = all.count == 0 ? length : std::min(all.shortest, length);
    all.longest = std::max(all.longest, length);
    all.count += series;
    all.points += series * length;
  };
  for (const Snapshot::Part& part : snapshot.parts()) {
    std::shared_ptr<const RowSet> chosen = part.live;
    int size = part.live_count;
    if (!filter.MatchesEverything()) {
      RowSet matching = part.segment->metadata().Select(filter);
      matching.Intersect(*part.live);
      size = matching.Count();
      chosen = std::make_shared<const RowSet>(std::move(matching));
    }
    const LevelRows& levels = part.segment->rows();
    if (levels.lengths != nullptr) {
      chosen->ForEach([&](int row) { note(levels.Length(row), 1); });
    } else if (size > 0) {
      note(levels.longest, size);
    }
    all.rows.push_back(size > 0 ? std::move(chosen) : nullptr);
  }
  return all;
}

}  // namespace warpkin::core
