#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace warpkin::cli {

// The values of each enum are in the order of its flag's words.
enum class Format : uint8_t { kNpy, kUcr, kTs, kJsonLines, kCsv };

// Where a table keeps its series.
enum class Layout : uint8_t {
  kRows,      // A series a row.
  kColumns,   // A series a column.
  kChannels,  // One series, a channel a column.
  kLong,      // A point a row, with a column that names its series.
};

enum class Missing : uint8_t { kInterpolate, kSkip };
enum class RepeatedTimes : uint8_t { kFirst, kLast, kMean };
enum class DecimalMark : uint8_t { kPoint, kComma };
enum class DateOrder : uint8_t { kDayFirst, kMonthFirst };

// How to read a file. What is left empty is worked out from the file; where the file does not
// settle it, reading is refused with the flag to give.
struct FileOptions {
  std::optional<Format> format;
  std::string encoding;   // A name that iconv knows. Default: UTF-8, or UTF-16 after its mark.
  std::string id_prefix;  // Put before every id.

  std::optional<Layout> layout;
  std::optional<char> separator;  // ' ' stands for any run of blanks.
  std::optional<bool> header;
  int skip_lines = 0;
  std::optional<DecimalMark> decimal;
  std::optional<DateOrder> date_order;

  // Each is a name or a number from 1, or "none". Lists also take ranges such as "3-10" and "3-".
  // In JSON Lines they are keys.
  std::string id_column;
  std::string label_column;
  std::vector<std::string> time_columns;  // One, or a date and a time of day.
  std::vector<std::string> tag_columns;
  std::vector<std::string> value_columns;

  std::optional<Missing> missing;  // Default: a series' gaps are refused, a recording's kept.
  std::optional<RepeatedTimes> repeated_times;
  std::optional<double> time_step;  // Times that skip such steps stand for missing values.
  bool sort_times = false;          // For recordings; series are always put in time order.
};

}  // namespace warpkin::cli
