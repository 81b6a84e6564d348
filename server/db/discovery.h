#pragma once

#include "absl/status/statusor.h"
#include "core/mining/anomalies.h"
#include "core/mining/motifs.h"
#include "core/mining/period.h"
#include "server/db/view.h"

// The long jobs that need no labels: motifs and anomalies. Their items point into the views.
namespace warpkin::server::db {

// For a collection of recordings, under the filter and the range of `options`.
absl::StatusOr<core::SuggestedLength> SuggestLength(const View& view,
                                                    const core::DiscoveryOptions& options);

absl::StatusOr<core::Motifs> FindMotifs(const View& view, core::MotifOptions options,
                                        const ProgressWriter& progress);

// With `other`, the reference lies in that collection, which must be like the view's.
absl::StatusOr<core::Anomalies> FindAnomalies(const View& view, const View* other,
                                              core::AnomalyOptions options,
                                              const ProgressWriter& progress);

}  // namespace warpkin::server::db
