#pragma once

#include "absl/status/status.h"
#include "client/formats/parser.h"
#include "client/formats/tables/table_sample.h"

namespace warpkin::formats {

// Removes from `sample.rows` all that stands above the data, notes the lines that it passes over,
// and fills in `names` and `kinds`.
absl::Status TakeHeader(FileContext& file, TableSample& sample);

}  // namespace warpkin::formats
