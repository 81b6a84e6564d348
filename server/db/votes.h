#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "core/eval/classify.h"
#include "server/db/view.h"

// From the neighbours that all shards have found to labels and error rates.
namespace warpkin::server::db {

bool AnyLabelled(Queries queries);

// The nearest series to each query. Adds to `tally` how each labelled query fares by the label of
// the nearest.
absl::StatusOr<std::vector<Answer>> SearchAndTally(const View& view, Queries queries,
                                                   const core::SearchOptions& options,
                                                   core::ErrorTally& tally);

// The votes of each query's `options.k` nearest labelled series. Adds to `tally` how each labelled
// query fares. FAILED_PRECONDITION if the collection has no labelled series.
absl::StatusOr<std::vector<core::Classification>> Classify(const View& view, Queries queries,
                                                           const core::SearchOptions& options,
                                                           core::Weights weights,
                                                           core::ErrorTally& tally);

// The same by SNN distance, without a tally.
absl::StatusOr<std::vector<core::Classification>> SnnClassify(const View& view,
                                                              const core::Snn& snn, Queries queries,
                                                              const core::SearchOptions& options,
                                                              core::Weights weights);

}  // namespace warpkin::server::db
