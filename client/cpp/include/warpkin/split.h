#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "warpkin/collection.h"
#include "warpkin/series.h"

namespace warpkin {

// What to do about missing values: fill them in, or keep only the points that have all values.
enum class Missing : uint8_t { kInterpolate, kSkip };

// How recordings are cut into windows.
struct SplitRule {
  std::string size;       // A number of points such as "96", or a duration such as "1d" or "6h".
  std::string time_zone;  // Such as "Europe/Berlin" or "+01:00". Default: UTC.
  std::optional<Missing> missing;  // Default: a window that lacks values or rows is left out.
  double time_step = 0;            // The time between points. Default: each recording's median.
};

// At most one of `ids` and `filter`. With neither, it is all recordings of the collection.
struct StoredRecordings {
  std::string collection;
  std::vector<std::string> ids;
  Filter filter;
};

struct Windows {
  int64_t count = 0;
  std::vector<std::string> ids;  // Of the first 1,000.
};

struct SplitResult {
  WriteResult written;
  Windows incomplete;     // Left out: the recording's points begin or end within them.
  Windows gapped;         // Left out: they lack values or rows.
  Windows crowded;        // Left out: they have points less than half a step apart.
  Windows mended;         // Kept, under the rule for missing values.
  Windows irregular;      // Kept, with more or fewer points than a regular window.
  std::string time_zone;  // The one that gave the dates. Empty if no recording has dates.
};

}  // namespace warpkin
