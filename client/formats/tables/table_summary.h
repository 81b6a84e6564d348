#pragma once

#include "client/formats/parser.h"
#include "client/formats/tables/table_plan.h"

namespace warpkin::formats {

// Puts the table's format, its layout and the use of each column into the file's summary.
void Describe(const TablePlan& plan, FileContext& file);

}  // namespace warpkin::formats
