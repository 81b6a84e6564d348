#include "core/pairwise/pairs.h"

#include <algorithm>
#include <numeric>

#include "common/status_macros.h"
#include "core/base/slices.h"
#include "core/base/yielding.h"
#include "core/cascade/exact_runner.h"

namespace warpkin::core {

struct DistanceColumns::Layout {
  Settings settings;
  Comparison comparison;
  std::vector<int> lengths;
  std::vector<size_t> starts;
  AlignedArray<double> values;
};

absl::StatusOr<double> Distance(const Settings& settings, const Comparison& comparison,
                                ValuesView a, ValuesView b, Job& job) {
  WK_ASSIGN_OR_RETURN(const DistanceColumns column,
                      DistanceColumns::Create(settings, comparison, {&b, 1}, job));
  double distance = 0;
  WK_RETURN_IF_ERROR(column.Measure(a, 0, {&distance, 1}, job));
  return distance;
}

absl::StatusOr<DistanceColumns> DistanceColumns::Create(const Settings& settings,
                                                        const Comparison& comparison,
                                                        std::span<const ValuesView> columns,
                                                        Job& job) {
  auto layout = std::make_shared<Layout>(Layout{.settings = settings, .comparison = comparison});
  size_t size = 0;
  for (const ValuesView column : columns) {
    WK_RETURN_IF_ERROR(ValidateShape(layout->settings, column, "a series"));
    layout->settings.channels = column.channels;
    layout->lengths.push_back(settings.ComparedLength(column.length()));
    layout->starts.push_back(size);
    size += static_cast<size_t>(layout->lengths.back()) * column.channels;
  }
  const std::span<double> values(layout->values.Reserve(size), size);
  for (size_t i = 0; i < columns.size(); ++i) {
    WK_RETURN_IF_ERROR(job.Poll());
    Prepare(columns[i], layout->lengths[i], settings.normalize, values.subspan(layout->starts[i]));
  }
  return DistanceColumns(std::move(layout));
}

absl::Status DistanceColumns::Measure(ValuesView row, size_t first, std::span<double> out,
                                      Job& job) const {
  constexpr size_t kColumnsAtOnce = 4'096;
  const Settings& settings = layout_->settings;
  const Comparison& comparison = layout_->comparison;
  const std::vector<int>& lengths = layout_->lengths;
  WK_RETURN_IF_ERROR(ValidateShape(settings, row, "a series"));
  const Values query = Prepare(row, settings.ComparedLength(row.length()), settings.normalize);
  ExactRunner runner;
  runner.Start(comparison, query.view());

  // Lanes that run together take as long as the longest, so like lengths go together.
  std::vector<size_t> order(out.size());
  std::iota(order.begin(), order.end(), first);
  if (settings.lengths == Lengths::kNative) {
    const auto shorter = [&](size_t a, size_t b) { return lengths[a] < lengths[b]; };
    WK_RETURN_IF_ERROR(Sort(std::span(order), shorter, job));
  }
  std::vector<Lane<double>> lanes;
  lanes.reserve(std::min(order.size(), kColumnsAtOnce));
  return ForEachSlice(std::span(order), kColumnsAtOnce, [&](std::span<const size_t> columns) {
    lanes.clear();
    for (const size_t column : columns) {
      WK_RETURN_IF_ERROR(ValidateLengths(comparison.measure, query.length(), lengths[column]));
      const double* values = layout_->values.data() + layout_->starts[column];
      lanes.push_back(runner.LaneFor(values, lengths[column], kNoThreshold));
    }
    uint64_t cells = 0;
    WK_RETURN_IF_ERROR(runner.Run(lanes, cells, job));
    for (size_t i = 0; i < lanes.size(); ++i) out[columns[i] - first] = runner.DistanceOf(lanes[i]);
    return absl::OkStatus();
  });
}

absl::StatusOr<std::vector<double>> DistanceColumns::Matrix(std::span<const ValuesView> rows,
                                                            Job& job) const {
  const size_t width = layout_->lengths.size();
  std::vector<double> matrix(rows.size() * width);
  WK_RETURN_IF_ERROR(job.ParallelFor(rows.size(), [&](size_t row, Job& worker) {
    return Measure(rows[row], 0, std::span(matrix).subspan(row * width, width), worker);
  }));
  return matrix;
}

}  // namespace warpkin::core
