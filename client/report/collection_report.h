#pragma once

#include "absl/status/statusor.h"
#include "client/report/page.h"
#include "client/report/score_figures.h"

namespace warpkin::report {

// The page of `warpkin report`: the settings that the server recommends for a labelled collection,
// and the scores behind them.
absl::StatusOr<Page> ReportOn(const RemoteCollection& remote, const CompareOptions& options);

}  // namespace warpkin::report
