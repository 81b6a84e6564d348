#pragma once

#include <limits>
#include <optional>

#include "absl/status/status.h"
#include "client/formats/parser.h"

// The rules for the order of points in time, which are the same in every format.
namespace warpkin::formats {

// The times of one series so far, which may span several pieces.
struct Timeline {
  std::optional<double> last;
  double midnights = 0;  // What the midnights so far add to a time of day, in seconds.
  double least_step = std::numeric_limits<double>::infinity();
  double greatest_step = 0;
  bool uneven = false;
};

// Leaves the times strictly rising. Times that pass midnight, or the hour that --time-zone repeats,
// are read so that the points keep their order. Other points are sorted only where no clock can
// have gone back; otherwise the refusal names the flag that settles it.
absl::Status OrderByTime(FileContext& file, Timeline& timeline, ParsedSeries& parsed);

// Adds ordered times to the timeline, and reports it once if they are uneven.
void MeasureSteps(FileContext& file, const ParsedSeries& parsed, Timeline& timeline);

}  // namespace warpkin::formats
