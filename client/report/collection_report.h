#pragma once

#include "absl/status/statusor.h"
#include "client/report/page.h"
#include "client/report/survey.h"

namespace warpkin::report {

// Which measure, window and s suit a labelled collection, and the evidence. The measures take
// their window, epsilon and gap from `parameters`, or else from the collection. One that the
// collection does not allow is left out, with the reason.
absl::StatusOr<Page> ReportOn(const Subject& subject, const Comparison& parameters);

}  // namespace warpkin::report
