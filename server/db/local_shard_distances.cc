// The local shard's distances between given series.
#include <algorithm>

#include "common/stopwatch.h"
#include "core/base/slices.h"
#include "core/pairwise/pairs.h"
#include "core/pairwise/square_matrix.h"
#include "core/snn/pairs.h"
#include "server/db/local_shard.h"

namespace warpkin::server::db {
namespace {

std::vector<core::ValuesView> ValuesOfEach(Queries queries) {
  std::vector<core::ValuesView> views;
  for (const Query& query : queries) views.push_back(query.values.view);
  return views;
}

size_t PreparedBytes(const core::Settings& settings, std::span<const core::ValuesView> series) {
  size_t count = 0;
  for (const core::ValuesView values : series) {
    count += static_cast<size_t>(settings.ComparedLength(values.length())) * values.channels;
  }
  return count * sizeof(double);
}

bool AreTheSameStoredSeries(Queries rows, Queries columns) {
  const auto stored = [](const Query& query) { return query.stored.get(); };
  return std::ranges::all_of(rows, stored) && std::ranges::equal(rows, columns, {}, stored, stored);
}

size_t RowsAtOnce(const Context& context, size_t columns) {
  constexpr size_t kMostDistances = size_t{1} << 22;
  return std::min(context.ItemsAtOnce(columns * sizeof(double)), kMostDistances / columns + 1);
}

// Hands `take` the distances that compute(block, job) gives for each block of rows.
template <class Compute>
absl::Status ForEachBlock(const Context& context, Queries rows, size_t columns,
                          const Compute& compute, Sink<std::span<const double>> take) {
  return core::ForEachSlice(rows, RowsAtOnce(context, columns), [&](Queries block) {
    WK_ASSIGN_OR_RETURN(const auto scratch,
                        context.Scratch(block.size() * columns * sizeof(double)));
    WK_ASSIGN_OR_RETURN(const std::vector<double> distances,
                        context.Compute([&](core::Job& job) { return compute(block, job); }));
    return take(distances);
  });
}

}  // namespace

absl::Status LocalShard::Distances(const DistanceSpec& distance, Queries rows, Queries columns,
                                   const ProgressWriter& progress,
                                   Sink<std::span<const double>> take) {
  if (!distance.snn) return PrimaryDistances(distance.comparison, rows, columns, take);
  return SnnDistances(distance.comparison, *distance.snn, rows, columns, progress, take);
}

absl::Status LocalShard::PrimaryDistances(const core::Comparison& comparison, Queries rows,
                                          Queries columns, Sink<std::span<const double>> take) {
  const core::Settings& settings = version_->settings();
  const std::vector<core::ValuesView> series = ValuesOfEach(columns);
  const bool square = AreTheSameStoredSeries(rows, columns);
  size_t bytes = PreparedBytes(settings, series);
  if (square) bytes += core::SquareMatrix::MemoryBytes(rows.size());
  WK_ASSIGN_OR_RETURN(const auto scratch, context_.Scratch(bytes));
  WK_ASSIGN_OR_RETURN(const core::DistanceColumns laid_out, context_.Compute([&](core::Job& job) {
    return core::DistanceColumns::Create(settings, comparison, series, job);
  }));
  core::SquareMatrix among(laid_out, series);
  const auto compute = [&](Queries block, core::Job& job) {
    if (square) return among.Rows(block.data() - rows.data(), block.size(), job);
    return laid_out.Matrix(ValuesOfEach(block), job);
  };
  return ForEachBlock(context_, rows, columns.size(), compute, take);
}

absl::Status LocalShard::SnnDistances(const core::Comparison& comparison, const core::Snn& snn,
                                      Queries rows, Queries columns, const ProgressWriter& progress,
                                      Sink<std::span<const double>> take) {
  constexpr size_t kBytesPerNeighbor = 32;
  // Without a graph, each block searches again for every column's neighbours.
  const size_t block_rows = std::min(rows.size(), RowsAtOnce(context_, columns.size()));
  const size_t blocks = (rows.size() + block_rows - 1) / block_rows;
  const size_t searches = rows.size() + blocks * columns.size();
  if (searches > snapshot().size()) {
    WK_RETURN_IF_ERROR(ObtainGraph(comparison, snn.s, progress).status());
  } else {
    graph_ = collection_->Graphs().FindReady(snapshot(), comparison, snn.s);
  }
  WK_ASSIGN_OR_RETURN(const auto scratch,
                      context_.Scratch((block_rows + columns.size()) * snn.s * kBytesPerNeighbor));
  const std::vector<core::Query> all_columns = ForEngine(columns);
  const auto compute = [&](Queries block, core::Job& job) -> absl::StatusOr<std::vector<double>> {
    WK_ASSIGN_OR_RETURN(core::SnnBlock result,
                        core::SnnMatrix(snapshot(), comparison, snn, ForEngine(block), all_columns,
                                        graph_.get(), job));
    return std::move(result.distances);
  };
  return ForEachBlock(context_, rows, columns.size(), compute, take);
}

absl::StatusOr<SnnPair> LocalShard::SnnDistance(const core::Comparison& comparison,
                                                const core::Snn& snn, const Query& a,
                                                const Query& b) {
  const Stopwatch stopwatch;
  WK_ASSIGN_OR_RETURN(const core::SnnPair found, context_.Compute([&](core::Job& job) {
    return core::SnnDistance(snapshot(), comparison, snn, ForEngine(a), ForEngine(b), job);
  }));
  SnnPair pair{.distance = found.distance, .searches = {2, found.stats, stopwatch.Seconds()}};
  for (const core::Series* series : found.shared) pair.shared_ids.push_back(series->id);
  return pair;
}

}  // namespace warpkin::server::db
