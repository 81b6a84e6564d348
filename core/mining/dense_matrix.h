#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "core/base/scheduler.h"

namespace warpkin::core {

// Numbers shaped [row][column], at first all 0.
class DenseMatrix {
 public:
  DenseMatrix(size_t rows, size_t columns)
      : rows_(rows), columns_(columns), cells_(rows * columns) {}

  size_t rows() const { return rows_; }
  size_t columns() const { return columns_; }

  std::span<double> operator[](size_t row) { return {cells_.data() + row * columns_, columns_}; }
  std::span<const double> operator[](size_t row) const {
    return {cells_.data() + row * columns_, columns_};
  }

 private:
  size_t rows_;
  size_t columns_;
  std::vector<double> cells_;
};

// to += factor * from.
inline void AddScaled(std::span<double> to, double factor, std::span<const double> from) {
  for (size_t i = 0; i < to.size(); ++i) to[i] += factor * from[i];
}

// Calls step(row) for each row, on all threads. A step takes about `row_work` multiplications.
template <class Step>
absl::Status ForEachRow(size_t rows, size_t row_work, Job& job, const Step& step) {
  constexpr size_t kWorkAtOnce = size_t{1} << 18U;
  const size_t size = kWorkAtOnce / (row_work + 1) + 1;
  return job.ParallelFor((rows + size - 1) / size, [&](size_t block, Job& /*worker*/) {
    const size_t end = std::min(rows, (block + 1) * size);
    for (size_t row = block * size; row < end; ++row) step(row);
    return absl::OkStatus();
  });
}

}  // namespace warpkin::core
