#pragma once

#include <optional>
#include <vector>

#include "client/formats/tables/table_columns.h"
#include "client/formats/tables/table_sample.h"
#include "client/formats/tables/table_times.h"

// Which columns name a table's series, where no flag says so.
namespace warpkin::formats {

// The columns that name the series of a table without times; there may be none.
std::vector<int> FindIdOfRows(const TableSample& sample, const FreeColumns& free);

// The column that names the series of each row with a time. `values` may not be empty.
std::optional<int> FindIdOfPoints(const TableSample& sample, const FreeColumns& free,
                                  const TimeColumns& time, const std::vector<int>& values);

// Whether a free column may name a series or a channel, rather than describe each point.
bool MayBeKey(const TableSample& sample, const FreeColumns& free, int column, int first_value);

}  // namespace warpkin::formats
