#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "client/report/line_chart.h"
#include "warpkin/recording.h"

namespace warpkin::report {

// Thins a run of values to the points that a chart can show, keeping every peak and dip.
class Trace {
 public:
  // For `count` values, the first of which is at position `start`.
  Trace(int64_t start, int64_t count);

  // Takes the next values. NaN marks a gap. `times`, if any, take the place of their positions.
  void Add(std::span<const double> values, std::span<const double> times = {});

  std::vector<Point> Finish() &&;

 private:
  void CloseColumn();

  int64_t position_;
  int64_t per_column_;
  int64_t in_column_ = 0;
  Point lowest_;
  Point highest_;
  std::vector<Point> points_;
};

std::vector<Point> TraceOf(std::span<const double> values, int64_t start = 0,
                           std::span<const double> times = {});

// The x axis for traces of a recording: its times if it has any, and otherwise its positions.
Axis AxisOf(Clock clock);

}  // namespace warpkin::report
