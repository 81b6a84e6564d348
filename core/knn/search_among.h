#pragma once

#include "core/index/selection.h"
#include "core/knn/search.h"

namespace warpkin::core {

// Search among given series of the snapshot. The options must be valid, and their filter is unused.
absl::StatusOr<std::vector<Answer>> SearchAmong(const Snapshot& snapshot, Selection selection,
                                                std::span<const Query> queries,
                                                const SearchOptions& options, Job& job);

}  // namespace warpkin::core
