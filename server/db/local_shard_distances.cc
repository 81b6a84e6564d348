// The local shard's distances between given series.
#include <algorithm>

#include "common/status_macros.h"
#include "core/pairwise/pairs.h"
#include "core/pairwise/square_matrix.h"
#include "core/snn/pairs.h"
#include "server/db/distances.h"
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

// Hands `take` the distances that compute(block, job) gives for each block of rows.
template <class Compute>
absl::Status ForEachBlock(const Context& context, Queries rows, size_t columns,
                          const Compute& compute, Sink<std::span<const double>> take) {
  return ForEachBlockOfRows(context, rows, columns, take, [&](Queries block) {
    return context.Compute([&](core::Job& job) { return compute(block, job); });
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

}  // namespace warpkin::server::db
