#include "core/pairwise/square_matrix.h"

#include "common/status_macros.h"

namespace warpkin::core {
namespace {

constexpr size_t kMostHeldRows = 4096;  // 64 MiB.

size_t HeldRows(size_t count) { return count <= kMostHeldRows ? count : 0; }

}  // namespace

size_t SquareMatrix::MemoryBytes(size_t count) {
  return HeldRows(count) * (count + 1) / 2 * sizeof(double);
}

SquareMatrix::SquareMatrix(const DistanceColumns& columns, std::span<const ValuesView> series)
    : columns_(columns), series_(series), tails_(HeldRows(series.size())) {}

absl::Status SquareMatrix::Row(size_t index, std::span<double> out, Job& job) {
  if (tails_.empty()) return columns_.Measure(series_[index], 0, out, job);
  size_t known = 0;
  for (; known < index && tails_[known].ready; ++known) {
    out[known] = tails_[known].distances[index - known];
  }
  WK_RETURN_IF_ERROR(columns_.Measure(series_[index], known, out.subspan(known), job));
  tails_[index].distances.assign(&out[index], out.data() + out.size());
  tails_[index].ready = true;
  return absl::OkStatus();
}

absl::StatusOr<std::vector<double>> SquareMatrix::Rows(size_t first, size_t count, Job& job) {
  const size_t width = series_.size();
  std::vector<double> rows(count * width);
  WK_RETURN_IF_ERROR(job.ParallelFor(count, [&](size_t i, Job& worker) {
    return Row(first + i, std::span(rows).subspan(i * width, width), worker);
  }));
  return rows;
}

}  // namespace warpkin::core
