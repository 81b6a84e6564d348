#pragma once

#include "absl/status/statusor.h"
#include "client/report/page.h"
#include "client/report/score_figures.h"

namespace warpkin::report {

// Whether the collection holds labelled series of at least two classes, which can be scored.
absl::StatusOr<bool> HasClasses(const RemoteCollection& remote);

// The page of `warpkin report` for any other collection: what kinds of series it holds, what
// repeats and what is unusual. It chooses `k` itself.
absl::StatusOr<Page> DiscoverIn(const RemoteCollection& remote, DiscoveryOptions options);

}  // namespace warpkin::report
