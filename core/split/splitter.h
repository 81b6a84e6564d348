#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "core/base/scheduler.h"
#include "core/series/recording.h"
#include "core/split/cadence.h"
#include "core/split/naming.h"
#include "core/split/rule.h"

namespace warpkin::core {

// Some windows: how many, and the ids of the first.
struct Windows {
  static constexpr size_t kMostNamed = 1'000;

  void Add(const std::string& id);

  int64_t count = 0;
  std::vector<std::string> ids;
};

// The windows that were left out, and those that were kept and are not plain.
struct SplitReport {
  Windows incomplete;  // Left out: the recording's points begin or end within them.
  Windows gapped;      // Left out: they lack values or rows.
  Windows crowded;     // Left out: they have points less than half a step apart.
  Windows mended;      // Kept, under the rule for missing values.
  Windows irregular;   // Kept, with more or fewer points than a regular window.
};

// What a splitter needs to know of a recording before its points.
struct SplitSource {
  Metadata metadata;
  int channels = 1;
  Clock clock = Clock::kNone;
  int64_t first = 0;  // The position of the first point that it will be given.
  // For Cadence::Of. It includes the first and the last time, unless there is no clock.
  std::vector<double> sample_times;
};

// Cuts one recording into series. A missing row and a point without any value count alike.
class Splitter {
 public:
  // Borrows the rule and the report.
  Splitter(const SplitRule& rule, SplitSource source, SplitReport& report);

  // Refuses a rule that does not suit the recording. Call it before the methods below.
  absl::Status Validate() const;

  // The points of a regular window.
  int64_t length() const;

  // Takes the recording's next points, and appends to `series` the windows that they close.
  absl::Status Add(ValuesView values, std::span<const double> times, std::vector<SeriesPtr>& series,
                   Job& job);

  // Closes the last window.
  absl::Status Finish(std::vector<SeriesPtr>& series);

 private:
  struct Point {
    int64_t position = 0;  // With the missing rows before it counted in.
    double time = 0;
  };

  struct Window {
    int64_t index = 0;
    WindowPlace place;
    double end_time = 0;         // If the rule is a duration.
    std::vector<double> values;  // Shaped [time][channel]. NaN is a missing value.
    bool incomplete = false;
    bool gapped = false;
    bool crowded = false;
  };

  bool by_duration() const { return rule_.seconds > 0; }
  int64_t PositionOfNextRow(double time);
  int64_t WindowOf(const Point& point) const;
  WindowPlace PlaceOf(int64_t window, const Point& near) const;
  int64_t RoomBefore(const Point& point) const;
  int64_t RoomAfter(const Point& point) const;
  Metadata NameOf(const WindowPlace& place) const;

  absl::Status MoveTo(const Point& point, std::vector<SeriesPtr>& series);
  void AddMissing(int64_t points);
  void LeaveOutEmptyWindows(int64_t end);
  absl::Status Close(std::vector<SeriesPtr>& series);
  std::optional<Values> Mended() const;

  const SplitRule& rule_;
  const SplitSource source_;
  const Cadence cadence_;
  SplitReport& report_;

  std::optional<Point> last_step_;   // Where the last row is, with or without a value.
  bool crowding_ = false;            // Whether that row crowded the one before it.
  std::optional<Point> last_point_;  // It lies in `window_`.
  Window window_;
};

}  // namespace warpkin::core
