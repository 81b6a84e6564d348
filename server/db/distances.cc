#include "server/db/distances.h"

#include <algorithm>
#include <cmath>

#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "core/base/slices.h"
#include "core/pairwise/pairs.h"
#include "core/series/prepare.h"
#include "core/snn/pairs.h"
#include "server/db/local_shard.h"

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

// Takes two searches and no graph.
absl::StatusOr<SnnPair> SnnDistance(const View& view, const core::Comparison& comparison,
                                    const core::Snn& snn, const Query& a, const Query& b) {
  const Stopwatch stopwatch;
  const core::Corpus corpus = view.NewCorpus();
  WK_ASSIGN_OR_RETURN(const core::SnnPair found, view.context().Compute([&](core::Job& job) {
    return core::SnnDistance(corpus, comparison, snn, ForEngine(a), ForEngine(b), job);
  }));
  SnnPair pair{.distance = found.distance, .searches = {2, found.stats, stopwatch.Seconds()}};
  for (const core::Series* series : found.shared) pair.shared_ids.push_back(series->id);
  return pair;
}

}  // namespace

absl::StatusOr<PairDistance> Distance(const View& view, const DistanceSpec& distance,
                                      const Query& a, const Query& b) {
  PairDistance pair{.resampled = IsResampled(view, a) || IsResampled(view, b)};
  WK_ASSIGN_OR_RETURN(pair.primary, view.context().Compute([&](core::Job& job) {
    return core::Distance(view.settings(), distance.comparison, a.values.view, b.values.view, job);
  }));
  if (!distance.snn) return pair;
  WK_ASSIGN_OR_RETURN(SnnPair snn, SnnDistance(view, distance.comparison, *distance.snn, a, b));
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

size_t RowsAtOnce(const Context& context, size_t columns) {
  constexpr size_t kMostDistances = size_t{1} << 22;
  return std::min(context.ItemsAtOnce(columns * sizeof(double)), kMostDistances / columns + 1);
}

absl::Status ForEachBlockOfRows(
    const Context& context, Queries rows, size_t columns, Sink<std::span<const double>> take,
    absl::FunctionRef<absl::StatusOr<std::vector<double>>(Queries)> compute) {
  return core::ForEachSlice(rows, RowsAtOnce(context, columns), [&](Queries block) {
    WK_ASSIGN_OR_RETURN(const auto scratch,
                        context.Scratch(block.size() * columns * sizeof(double)));
    WK_ASSIGN_OR_RETURN(const std::vector<double> distances, compute(block));
    return take(distances);
  });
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
