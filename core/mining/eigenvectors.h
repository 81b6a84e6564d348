#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/scheduler.h"
#include "core/mining/dense_matrix.h"

// The leading eigenvectors of a sparse matrix times its transpose. A linear algebra library would
// choose its kernels by the CPU, and so give other bits on each.
namespace warpkin::core {

struct SparseEntry {
  uint32_t column = 0;
  double weight = 0;
};

// The entries of each row of a square matrix.
using SparseMatrix = std::vector<std::vector<SparseEntry>>;

absl::StatusOr<SparseMatrix> Transposed(const SparseMatrix& matrix, Job& job);

absl::StatusOr<std::vector<double>> SquaredColumnNorms(const DenseMatrix& matrix, Job& job);

struct Modes {
  DenseMatrix vectors;  // Unit columns. One that is too weak to be found is all zeros.
  std::vector<double> values;
};

// `first` is a known eigenvector with the greatest value, which must be 1. It becomes column 0, and
// the others follow in no order. The work holds four matrices of the result's size.
absl::StatusOr<Modes> LeadingModes(const SparseMatrix& factor, std::span<const double> first,
                                   size_t count, uint64_t seed, Job& job);

}  // namespace warpkin::core
