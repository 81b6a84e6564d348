#include "core/mining/spectrum.h"

#include <algorithm>
#include <cmath>

#include "common/status_macros.h"
#include "core/base/yielding.h"

namespace warpkin::core {
namespace {

constexpr double kMutualWeight = 3;
constexpr size_t kSpareModes = 20;  // They speed up the convergence of the others.
constexpr int kLongestWalk = 10'000;
constexpr double kFaded = 1e-100;  // Far above the numbers whose arithmetic is slow.
constexpr int kShortWalk = 4;

// A neighbour counts by the share of all sizes up to s whose neighbourhood holds it, so that no one
// size decides. It counts more if the two are each other's neighbours.
absl::StatusOr<SparseMatrix> WeighByRank(const NeighborLists& lists, Job& job) {
  SparseMatrix matrix(lists.size());
  WK_RETURN_IF_ERROR(ForEachIndex(lists.size(), job, [&](size_t row) {
    const size_t s = lists[row].size();
    matrix[row].reserve(s);
    for (size_t rank = 0; rank < s; ++rank) {
      matrix[row].push_back({lists[row][rank], static_cast<double>(s - rank)});
    }
  }));
  WK_ASSIGN_OR_RETURN(const SparseMatrix reverse, Transposed(matrix, job));
  std::vector<double> returned(lists.size());
  WK_RETURN_IF_ERROR(ForEachIndex(lists.size(), job, [&](size_t row) {
    for (const SparseEntry& entry : reverse[row]) returned[entry.column] = entry.weight;
    for (SparseEntry& entry : matrix[row]) {
      entry.weight += kMutualWeight * std::sqrt(entry.weight * returned[entry.column]);
    }
    for (const SparseEntry& entry : reverse[row]) returned[entry.column] = 0;
  }));
  return matrix;
}

// Scales `matrix` so that its product with its transpose is the walk's symmetric form, and returns
// the roots of the degrees. To share a hub, which is in many lists, counts for less.
absl::StatusOr<std::vector<double>> Normalize(SparseMatrix& matrix, Job& job) {
  std::vector<double> column_sums(matrix.size());
  WK_RETURN_IF_ERROR(ForEachIndex(matrix.size(), job, [&](size_t row) {
    for (const SparseEntry& entry : matrix[row]) column_sums[entry.column] += entry.weight;
  }));
  std::vector<double> roots(matrix.size());
  WK_RETURN_IF_ERROR(ForEachIndex(matrix.size(), job, [&](size_t row) {
    double degree = 0;
    for (const SparseEntry& entry : matrix[row]) degree += entry.weight;
    roots[row] = std::sqrt(degree);
    for (SparseEntry& entry : matrix[row])
      entry.weight /= std::sqrt(column_sums[entry.column] * degree);
  }));
  return roots;
}

}  // namespace

absl::StatusOr<Spectrum> Spectrum::Of(const NeighborLists& lists, size_t clusters, uint64_t seed,
                                      Job& job) {
  WK_ASSIGN_OR_RETURN(SparseMatrix factor, WeighByRank(lists, job));
  WK_ASSIGN_OR_RETURN(const std::vector<double> stationary, Normalize(factor, job));
  const size_t count = std::min({2 * clusters + kSpareModes, kMostModes, lists.size()});
  WK_ASSIGN_OR_RETURN(Modes modes, LeadingModes(factor, stationary, count, seed, job));
  return Spectrum(std::move(modes));
}

size_t Spectrum::MemoryBytes(size_t series, size_t s, size_t threads) {
  constexpr size_t kBytesPerNeighbor = sizeof(uint32_t) + 3 * sizeof(SparseEntry);
  return series *
         (s * kBytesPerNeighbor + std::max<size_t>(threads + 1, 4) * kMostModes * sizeof(double));
}

absl::StatusOr<DenseMatrix> Spectrum::Embed(size_t clusters, Job& job) const {
  // A mode's weight is the sum of its powers, so walks of every length count. They end once the
  // modes that have not faded add up to half the number of clusters.
  const std::span<const double> values = std::span(modes_.values).subspan(1);
  std::vector<double> powers(values.size(), 1);
  std::vector<double> weights(values.size());
  for (int step = 0; step < kLongestWalk; ++step) {
    double left = 0;
    for (size_t mode = 0; mode < values.size(); ++mode) {
      powers[mode] = powers[mode] < kFaded ? 0 : powers[mode] * values[mode];
      weights[mode] += powers[mode];
      left += powers[mode] * powers[mode];
    }
    if (2 * left <= static_cast<double>(clusters)) break;
  }
  DenseMatrix points(modes_.vectors.rows(), values.size());
  WK_RETURN_IF_ERROR(ForEachIndex(points.rows(), job, [&](size_t row) {
    const std::span<double> point = points[row];
    double squares = 0;
    for (size_t mode = 0; mode < point.size(); ++mode) {
      point[mode] = weights[mode] * modes_.vectors[row][mode + 1];
      squares += point[mode] * point[mode];
    }
    const double norm = squares > 0 ? std::sqrt(squares) : 1;
    for (double& coordinate : point) coordinate /= norm;
  }));
  return points;
}

absl::StatusOr<double> Spectrum::Retention(const Memberships& memberships, size_t clusters,
                                           Job& job) const {
  DenseMatrix projections(clusters, modes_.vectors.columns());
  WK_RETURN_IF_ERROR(ForEachIndex(modes_.vectors.rows(), job, [&](size_t row) {
    AddScaled(projections[memberships[row]], modes_.vectors[row][0], modes_.vectors[row]);
  }));
  WK_ASSIGN_OR_RETURN(std::vector<double> shares, SquaredColumnNorms(projections, job));
  const double luck = shares[0];
  double beyond_luck = 0;
  for (size_t mode = 1; mode < shares.size(); ++mode) {
    for (int step = 0; step < kShortWalk; ++step) shares[mode] *= modes_.values[mode];
    beyond_luck += shares[mode];
  }
  constexpr double kRounding = 1e-9;
  return luck > 1 - kRounding ? 0 : std::min(1.0, beyond_luck / (1 - luck));
}

}  // namespace warpkin::core
