#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/formats/parser.h"
#include "client/formats/tables/table_sample.h"
#include "client/formats/tables/table_times.h"

namespace warpkin::formats {

// How to read a table. Columns count from 0.
struct TablePlan {
  Layout layout = Layout::kRows;
  Dialect dialect;
  int64_t first_line = 1;
  std::vector<std::string> names;  // Empty without a header.
  int width = 0;
  bool open_ended = false;     // Whether cells past `width` are values too.
  bool double_spaced = false;  // Whether a blank line follows every row.

  std::vector<int> id;  // Their cells are joined.
  std::optional<int> label;
  std::optional<int> channel;  // It names the channel of each row's values.
  TimeColumns time;
  std::vector<int> tags;
  std::vector<int> values;
  int row_channels =
      1;  // With a series a row: how many channels its values hold, one after another.

  // Columns without a role. Each is kept as a tag, unless it changes within a series.
  std::vector<int> spare;
  // Those of them whose change may mean another series or channel, and is refused.
  std::set<int> possible_keys;
  // Tags that are text although they read as numbers, since 1.1 and 1.10 differ.
  std::set<int> text_tags;

  std::optional<DecimalMark> decimal;
  DateReading dates;
};

// Follows the options, and works out the rest from the sample. Refuses a table that can be read two
// ways. `label` is a column that the format declares to hold labels. Consumes no input.
absl::StatusOr<TablePlan> PlanTable(FileContext& file, const TableSample& sample,
                                    std::optional<int> label = std::nullopt);

}  // namespace warpkin::formats
