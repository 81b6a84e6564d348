#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "warpkin/split.h"

namespace warpkin::formats {

enum class Format : uint8_t { kNpy, kUcr, kTs, kJsonLines, kCsv, kTsf, kArff };

// Where a table keeps its series.
enum class Layout : uint8_t {
  kRows,      // A series a row.
  kColumns,   // A series a column.
  kChannels,  // One series, a channel a column.
  kLong,      // A point a row, with a column that names its series.
};

using ::warpkin::Missing;
enum class RepeatedTimes : uint8_t { kFirst, kLast, kMean };
enum class DecimalMark : uint8_t { kPoint, kComma };
enum class DateOrder : uint8_t { kDayFirst, kMonthFirst, kYearFirst };
enum class TimeUnit : uint8_t { kSeconds, kMilliseconds, kMicroseconds, kNanoseconds };

inline constexpr std::array kDateOrders = {DateOrder::kDayFirst, DateOrder::kMonthFirst,
                                           DateOrder::kYearFirst};

// The time between neighbouring points.
struct TimeStep {
  double size = 0;
  bool in_seconds = false;  // Otherwise it is in the unit of the file's numbers.
};

// How to read a file. What is left empty is worked out from the file; where the file does not
// settle it, reading is refused with the flag to give.
struct FileOptions {
  std::optional<Format> format;
  std::string encoding;   // A name that iconv knows. Default: UTF-8, or UTF-16 after its mark.
  std::string id_prefix;  // Put before every id.
  std::string member;     // Which files of an archive to read; a shell pattern.
  // In place of the file's own. {"none"} leaves the channels without names.
  std::vector<std::string> channel_names;

  std::optional<Layout> layout;
  std::optional<char> separator;  // ' ' stands for any run of blanks.
  std::optional<bool> header;
  int skip_lines = 0;
  std::optional<DecimalMark> decimal;
  std::optional<DateOrder> date_order;
  std::optional<absl::TimeZone> time_zone;  // Of dates that name none. Default: UTC.
  std::optional<TimeUnit> time_unit;        // Makes times that are numbers count from 1970.

  // Each is a name or a number from 1, or "none". Lists also take ranges such as "3-10" and "3-".
  // In JSON Lines they are keys.
  std::vector<std::string> id_columns;
  std::string label_column;
  std::string channel_column;
  std::vector<std::string> time_columns;  // One, or the parts of a date from the largest down.
  std::vector<std::string> tag_columns;
  std::vector<std::string> value_columns;

  std::optional<Missing> missing;  // Default: a series' gaps are refused, a recording's kept.
  std::optional<RepeatedTimes> repeated_times;
  std::optional<TimeStep> time_step;  // Times that skip such steps stand for missing values.
  bool sort_times = false;            // Sort the points even where another order is plausible.

  // Whether the points continue recordings, whose tags are fixed: spare columns then add none.
  bool append = false;
  // Whether it matters on which day a time falls. Times with an offset then need `time_zone`.
  bool by_calendar = false;
};

}  // namespace warpkin::formats
