#include "core/snn/primary.h"

#include <algorithm>

#include "common/status_macros.h"
#include "core/base/slices.h"
#include "core/measure/band.h"
#include "core/pairwise/pairs.h"

namespace warpkin::core {
namespace {

constexpr size_t kColumnBatch = 256;

}  // namespace

absl::StatusOr<std::vector<Answer>> Neighborhoods(const Corpus& corpus,
                                                  const Comparison& comparison, size_t s,
                                                  std::span<const Query> queries, Job& job,
                                                  Pruning pruning) {
  const auto stored = [](const Query& query) { return query.left_out != nullptr; };
  const size_t k = std::ranges::all_of(queries, stored) ? s - 1 : s;
  std::vector<Answer> answers(queries.size());
  if (k > 0 && !queries.empty()) {
    WK_ASSIGN_OR_RETURN(
        answers,
        corpus.search(queries, {.comparison = comparison, .k = k, .pruning = pruning}, job));
  }
  for (size_t i = 0; i < queries.size(); ++i) {
    if (!stored(queries[i])) continue;
    std::vector<Hit>& hits = answers[i].hits;
    if (hits.size() == s) hits.pop_back();
    hits.insert(hits.begin(), {.series = queries[i].left_out, .distance = 0});
  }
  return answers;
}

absl::StatusOr<std::vector<double>> PrimaryDistances(const Graph& graph,
                                                     std::span<const Query> rows,
                                                     std::span<const NodeId> columns,
                                                     SearchStats& stats, Job& job) {
  const Settings& settings = graph.snapshot().settings();
  std::vector<double> distances(rows.size() * columns.size());
  size_t first = 0;
  const auto measure = [&](std::span<const NodeId> batch) -> absl::Status {
    std::vector<ValuesView> values;
    values.reserve(batch.size());
    for (const NodeId node : batch) values.push_back(graph.series(node).values.view());
    WK_ASSIGN_OR_RETURN(const DistanceColumns laid_out,
                        DistanceColumns::Create(settings, graph.comparison(), values, job));
    for (size_t row = 0; row < rows.size(); ++row) {
      const auto out = std::span(distances).subspan(row * columns.size() + first, batch.size());
      WK_RETURN_IF_ERROR(laid_out.Measure(rows[row].values, 0, out, job));
      const int n = settings.ComparedLength(rows[row].values.length());
      for (const ValuesView column : values) {
        const int m = settings.ComparedLength(column.length());
        stats.cells_computed += BandFor(graph.comparison(), n, m).Cells(n, m);
        stats.cells_full += static_cast<uint64_t>(n) * static_cast<uint64_t>(m);
      }
    }
    first += batch.size();
    return absl::OkStatus();
  };
  WK_RETURN_IF_ERROR(ForEachSlice(columns, kColumnBatch, measure));
  stats.candidates += distances.size();
  stats.completed += distances.size();
  return distances;
}

}  // namespace warpkin::core
