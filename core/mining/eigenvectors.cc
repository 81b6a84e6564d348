#include "core/mining/eigenvectors.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <utility>

#include "common/status_macros.h"
#include "core/base/draw.h"
#include "core/base/yielding.h"

namespace warpkin::core {
namespace {

constexpr int kRounds = 8;
constexpr int kHighestDegree = 24;
constexpr double kMostGain = 1e4;  // More in one round would drown the weaker modes in rounding.
constexpr double kLowestCutoff = 0.05;
constexpr double kHighestCutoff = 0.9999;
constexpr int kSweeps = 8;

absl::Status Multiply(const SparseMatrix& left, const DenseMatrix& right, DenseMatrix& product,
                      Job& job) {
  const size_t work = (left.front().size() + 1) * right.columns();
  return ForEachRow(left.size(), std::max<size_t>(work, 1'000), job, [&](size_t row) {
    std::ranges::fill(product[row], 0);
    for (const SparseEntry& entry : left[row])
      AddScaled(product[row], entry.weight, right[entry.column]);
  });
}

// Modified Gram-Schmidt. A column of which only rounding errors are left becomes zeros.
absl::Status Orthonormalize(DenseMatrix& matrix, Job& job) {
  constexpr double kLeastSquaredShare = 1e-18;
  WK_ASSIGN_OR_RETURN(const std::vector<double> before, SquaredColumnNorms(matrix, job));
  for (size_t column = 0; column < matrix.columns(); ++column) {
    std::vector<double> products(matrix.columns() - column);  // With itself and each later one.
    WK_RETURN_IF_ERROR(ForEachIndex(matrix.rows(), job, [&](size_t row) {
      AddScaled(products, matrix[row][column], matrix[row].subspan(column));
    }));
    const bool lost = products[0] <= kLeastSquaredShare * before[column];
    const double scale = lost ? 0 : 1 / std::sqrt(products[0]);
    const std::span<const double> later = std::span(products).subspan(1);
    WK_RETURN_IF_ERROR(ForEachIndex(matrix.rows(), job, [&](size_t row) {
      matrix[row][column] *= scale;
      AddScaled(matrix[row].subspan(column + 1), -scale * matrix[row][column], later);
    }));
  }
  return absl::OkStatus();
}

// Applies a Chebyshev polynomial of the product, which stays small on the values below `cutoff`
// and rises steeply above. It does in n steps what plain powers do in about n squared.
absl::Status Amplify(const SparseMatrix& factor, const SparseMatrix& transposed, double cutoff,
                     DenseMatrix& vectors, Job& job) {
  DenseMatrix halfway(vectors.rows(), vectors.columns());
  DenseMatrix product = halfway;
  DenseMatrix before = halfway;
  double gain = 1;  // The polynomial at the value 1.
  double gain_before = 0;
  for (int degree = 1; degree <= kHighestDegree && gain <= kMostGain; ++degree) {
    WK_RETURN_IF_ERROR(Multiply(transposed, vectors, halfway, job));
    WK_RETURN_IF_ERROR(Multiply(factor, halfway, product, job));
    const double twice = degree == 1 ? 1 : 2;
    const double slope = 2 / cutoff;
    const auto next = [=](double multiplied, double latest, double earlier) {
      return twice * (slope * multiplied - latest) - earlier;
    };
    WK_RETURN_IF_ERROR(ForEachIndex(vectors.rows(), job, [&](size_t row) {
      for (size_t i = 0; i < vectors.columns(); ++i) {
        before[row][i] = next(product[row][i], vectors[row][i], before[row][i]);
      }
    }));
    std::swap(vectors, before);
    gain_before = std::exchange(gain, next(gain, gain, gain_before));
  }
  return absl::OkStatus();
}

// Jacobi's rotation, which makes matrix[p][q] zero. It also turns those rows of `basis`.
void Rotate(size_t p, size_t q, DenseMatrix& matrix, DenseMatrix& basis) {
  constexpr double kNegligible = 1e-14;
  if (std::abs(matrix[p][q]) < kNegligible) return;
  const double ratio = (matrix[q][q] - matrix[p][p]) / (2 * matrix[p][q]);
  const double tangent = 1 / (ratio + std::copysign(std::sqrt(ratio * ratio + 1), ratio));
  const double cosine = 1 / std::sqrt(tangent * tangent + 1);
  const double sine = tangent * cosine;
  const auto turn = [=](double& a, double& b) {
    const double turned = cosine * a - sine * b;
    b = sine * a + cosine * b;
    a = turned;
  };
  for (size_t i = 0; i < matrix.rows(); ++i) turn(matrix[i][p], matrix[i][q]);
  for (size_t i = 0; i < matrix.rows(); ++i) turn(matrix[p][i], matrix[q][i]);
  for (size_t i = 0; i < matrix.rows(); ++i) turn(basis[p][i], basis[q][i]);
}

// Rayleigh-Ritz: the best eigenvectors within the span of the orthonormal `vectors`, whose product
// with the transposed factor is `halfway`. Column 0 stays.
absl::StatusOr<Modes> Separate(const DenseMatrix& vectors, const DenseMatrix& halfway, Job& job) {
  const size_t count = vectors.columns();
  DenseMatrix projected(count, count);
  for (size_t row = 0; row < halfway.rows(); ++row) {
    WK_RETURN_IF_ERROR(job.Poll());
    for (size_t i = 0; i < count; ++i) AddScaled(projected[i], halfway[row][i], halfway[row]);
  }
  DenseMatrix basis(count, count);
  for (size_t i = 0; i < count; ++i) basis[i][i] = 1;
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    for (size_t p = 1; p < count; ++p) {
      WK_RETURN_IF_ERROR(job.Poll());
      for (size_t q = p + 1; q < count; ++q) Rotate(p, q, projected, basis);
    }
  }
  Modes modes{DenseMatrix(vectors.rows(), count), std::vector<double>(count)};
  for (size_t i = 0; i < count; ++i) modes.values[i] = std::clamp(projected[i][i], 0.0, 1.0);
  WK_RETURN_IF_ERROR(ForEachRow(vectors.rows(), count * count, job, [&](size_t row) {
    for (size_t mode = 0; mode < count; ++mode) {
      modes.vectors[row][mode] =
          std::inner_product(basis[mode].begin(), basis[mode].end(), vectors[row].begin(), 0.0);
    }
  }));
  return modes;
}

}  // namespace

absl::StatusOr<SparseMatrix> Transposed(const SparseMatrix& matrix, Job& job) {
  SparseMatrix transposed(matrix.size());
  WK_RETURN_IF_ERROR(ForEachIndex(matrix.size(), job, [&](size_t row) {
    for (const SparseEntry& entry : matrix[row]) {
      transposed[entry.column].push_back({static_cast<uint32_t>(row), entry.weight});
    }
  }));
  return transposed;
}

absl::StatusOr<std::vector<double>> SquaredColumnNorms(const DenseMatrix& matrix, Job& job) {
  std::vector<double> sums(matrix.columns());
  WK_RETURN_IF_ERROR(ForEachIndex(matrix.rows(), job, [&](size_t row) {
    for (size_t i = 0; i < sums.size(); ++i) sums[i] += matrix[row][i] * matrix[row][i];
  }));
  return sums;
}

// Filtered subspace iteration. Each round damps what is weaker than the last column has become.
absl::StatusOr<Modes> LeadingModes(const SparseMatrix& factor, std::span<const double> first,
                                   size_t count, uint64_t seed, Job& job) {
  WK_ASSIGN_OR_RETURN(const SparseMatrix transposed, Transposed(factor, job));
  DenseMatrix vectors(factor.size(), count);
  std::mt19937_64 random(seed);
  WK_RETURN_IF_ERROR(ForEachIndex(vectors.rows(), job, [&](size_t row) {
    for (double& cell : vectors[row]) cell = DrawFraction(random) - 0.5;
    vectors[row][0] = first[row];
  }));
  double cutoff = kLowestCutoff;
  for (int round = 1;; ++round) {
    WK_RETURN_IF_ERROR(Amplify(factor, transposed, cutoff, vectors, job));
    WK_RETURN_IF_ERROR(Orthonormalize(vectors, job));
    DenseMatrix halfway(vectors.rows(), count);
    WK_RETURN_IF_ERROR(Multiply(transposed, vectors, halfway, job));
    if (round == kRounds) return Separate(vectors, halfway, job);
    WK_ASSIGN_OR_RETURN(const std::vector<double> values, SquaredColumnNorms(halfway, job));
    cutoff = std::clamp(values.back(), kLowestCutoff, kHighestCutoff);
  }
}

}  // namespace warpkin::core
