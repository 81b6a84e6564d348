#pragma once

#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/pairwise/align.h"
#include "server/db/view.h"

// Distances and paths between given series.
namespace warpkin::server::db {

struct PairDistance {
  double primary = 0;
  bool resampled = false;  // Whether either side was.
  std::optional<SnnPair> snn;
};

absl::StatusOr<PairDistance> Distance(const View& view, const DistanceSpec& distance,
                                      const Query& a, const Query& b);

// Hands `take` the distances from each row to each column, a block of whole rows at a time.
absl::Status DistanceMatrix(const View& view, const DistanceSpec& distance, Queries rows,
                            Queries columns, const ProgressWriter& progress,
                            Sink<std::span<const double>> take);

// For shards: how many rows make a block, and a loop that hands `take` the distances that
// compute(block) gives for each block.
size_t RowsAtOnce(const Context& context, size_t columns);
absl::Status ForEachBlockOfRows(
    const Context& context, Queries rows, size_t columns, Sink<std::span<const double>> take,
    absl::FunctionRef<absl::StatusOr<std::vector<double>>(Queries)> compute);

// A cheapest warping path.
absl::StatusOr<std::vector<core::PointPair>> Align(const View& view,
                                                   const core::Comparison& comparison,
                                                   const Query& a, const Query& b);

// The points in each channel of the query, once it is resampled.
int ComparedLength(const View& view, const Query& query);

// Writes the query as the collection compares it: resampled and normalised. `out` is
// [channel][point].
absl::Status Prepare(const View& view, const Query& query, std::span<double> out);

}  // namespace warpkin::server::db
