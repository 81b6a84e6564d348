#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "core/series/extremes.h"
#include "server/db/shard.h"
#include "server/db/view.h"

namespace warpkin::server::db {

// The most pixels times channels of one outline.
inline constexpr int kMaxOutlineCells = 65'536;

// A range of a recording, thinned for drawing.
struct RecordingOutline {
  // There are no more pixels than points.
  RecordingOutline(LocatedRange located, int most_pixels)
      : range(std::move(located)),
        pixels(static_cast<int>(std::min<int64_t>(most_pixels, range.end - range.start))) {}

  // The first position of a pixel, or with `pixels` the range's end.
  int64_t StartOf(int pixel) const {
    return range.start + (range.end - range.start) * pixel / pixels;
  }

  LocatedRange range;
  int pixels;
  std::vector<core::Extremes> extremes;  // Shaped [channel][pixel].
  // With a clock and any pixels: the time of each one's first point, and then of the range's last.
  std::vector<double> times;
};

// Counts the memory of an outline and of its reply. `pixels` may be out of range.
inline absl::StatusOr<MemoryBudget::Share> ReserveOutline(const View& view, int pixels) {
  constexpr size_t kBytesPerCell = 96;
  const int64_t cells = int64_t{pixels} * view.settings().channels;
  return view.context().Scratch(std::clamp<int64_t>(cells, 0, kMaxOutlineCells) * kBytesPerCell);
}

}  // namespace warpkin::server::db
