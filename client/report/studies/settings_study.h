#pragma once

#include "client/report/page.h"
#include "warpkin/evaluation.h"

namespace warpkin::report {

// Adds the section on the settings that were tried for classifying, if any were.
void AddSettingsStudy(const MeasureComparison& result, Page& page);

}  // namespace warpkin::report
