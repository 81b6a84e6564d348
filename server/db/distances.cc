#include "server/db/distances.h"

#include <algorithm>
#include <cmath>

#include "common/status_macros.h"
#include "core/pairwise/pairs.h"
#include "core/series/prepare.h"
#include "server/db/shard.h"

namespace warpkin::server::db {
namespace {

bool IsResampled(const View& view, const Query& query) {
  return ComparedLength(view, query) != query.values.view.length();
}

// The rows of the band that the engine keeps while it traces a path.
size_t AlignmentBytes(const core::Window& window, int a_length, int b_length) {
  const int longer = std::max(a_length, b_length);
  const int band = 2 * window.RadiusFor(longer) + std::abs(a_length - b_length) + 1;
  const auto rows = static_cast<size_t>(2 * std::sqrt(longer));
  return rows * std::min(band, longer) * sizeof(double);
}

}  // namespace

absl::StatusOr<PairDistance> Distance(const View& view, const DistanceSpec& distance,
                                      const Query& a, const Query& b) {
  PairDistance pair{.resampled = IsResampled(view, a) || IsResampled(view, b)};
  WK_ASSIGN_OR_RETURN(pair.primary, view.context().Compute([&](core::Job& job) {
    return core::Distance(view.settings(), distance.comparison, a.values.view, b.values.view, job);
  }));
  if (!distance.snn) return pair;
  WK_ASSIGN_OR_RETURN(SnnPair snn,
                      view.shard().SnnDistance(distance.comparison, *distance.snn, a, b));
  view.Count(snn.searches);
  pair.snn = std::move(snn);
  return pair;
}

absl::Status DistanceMatrix(const View& view, const DistanceSpec& distance, Queries rows,
                            Queries columns, const ProgressWriter& progress,
                            Sink<std::span<const double>> take) {
  if (rows.empty() || columns.empty()) return absl::OkStatus();
  return view.shard().Distances(distance, rows, columns, progress, take);
}

absl::StatusOr<std::vector<core::PointPair>> Align(const View& view,
                                                   const core::Comparison& comparison,
                                                   const Query& a, const Query& b) {
  const size_t bytes =
      AlignmentBytes(comparison.window, ComparedLength(view, a), ComparedLength(view, b));
  WK_ASSIGN_OR_RETURN(const auto scratch, view.context().Scratch(bytes));
  return view.context().Compute([&](core::Job& job) {
    return core::Align(view.settings(), comparison, a.values.view, b.values.view, job);
  });
}

int ComparedLength(const View& view, const Query& query) {
  return view.settings().ComparedLength(query.values.view.length());
}

absl::Status Prepare(const View& view, const Query& query, std::span<double> out) {
  return view.context().Compute([&](core::Job&) {
    core::Prepare(query.values.view, ComparedLength(view, query), view.settings().normalize, out);
    return absl::OkStatus();
  });
}

}  // namespace warpkin::server::db
