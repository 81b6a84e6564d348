#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "client/formats/parser.h"
#include "client/formats/tables/table_plan.h"
#include "client/formats/tables/table_sample.h"

// The evidence that a table's first rows give of its layout.
namespace warpkin::formats {

// Whether two rows have the same cells in all these columns.
bool IdsRepeat(const TableSample& sample, const std::vector<int>& columns);

// Whether the column holds 0, 1, 2, ... or 1, 2, 3, ...
bool NumbersTheRows(const TableSample& sample, int column);

// `plan` holds the roles that are known, and `numbers` the columns that are left for values. Both
// refuse where the table could as well be read another way.
absl::StatusOr<Layout> LayoutWithTimes(const FileContext& file, const TableSample& sample,
                                       const TablePlan& plan, const std::vector<int>& numbers);
absl::StatusOr<Layout> LayoutWithoutTimes(const FileContext& file, const TableSample& sample,
                                          const TablePlan& plan, const std::vector<int>& numbers);

}  // namespace warpkin::formats
