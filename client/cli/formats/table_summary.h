#pragma once

#include "client/cli/formats/parser.h"
#include "client/cli/formats/table_plan.h"

namespace warpkin::cli {

// Puts the table's format, its layout and the use of each column into the job's summary.
void Describe(const TablePlan& plan, Job& job);

}  // namespace warpkin::cli
