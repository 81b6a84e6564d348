#include "core/mining/point_kmeans.h"

#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>
#include <span>
#include <utility>

#include "common/status_macros.h"
#include "core/base/draw.h"
#include "core/base/yielding.h"

namespace warpkin::core {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr int kTrialsPerCenter = 4;
constexpr int kMostRounds = 30;
constexpr size_t kWorkOfAllStarts = 200'000'000;  // Multiplications in one round of each.

// Several sums in a fixed order are quick, and the same on every CPU.
double SquaredDistance(std::span<const double> a, std::span<const double> b) {
  std::array<double, 4> sums = {};
  size_t i = 0;
  for (; i + sums.size() <= a.size(); i += sums.size()) {
    for (size_t lane = 0; lane < sums.size(); ++lane) {
      const double apart = a[i + lane] - b[i + lane];
      sums[lane] += apart * apart;
    }
  }
  for (; i < a.size(); ++i) sums[0] += (a[i] - b[i]) * (a[i] - b[i]);
  return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

double Sum(const std::vector<double>& terms) {
  return std::accumulate(terms.begin(), terms.end(), 0.0);
}

size_t DrawByWeight(const std::vector<double>& weights, std::mt19937_64& random) {
  double left = DrawFraction(random) * Sum(weights);
  for (size_t i = 0; i < weights.size(); ++i) {
    left -= weights[i];
    if (left < 0) return i;
  }
  return 0;
}

absl::StatusOr<DenseMatrix> FirstCenters(const DenseMatrix& points, size_t count, uint64_t seed,
                                         Job& job) {
  std::mt19937_64 random(seed);
  DenseMatrix centers(count, points.columns());
  std::vector<double> nearest(points.rows(), kInfinity);
  std::vector<double> tried(points.rows());
  std::vector<double> best(points.rows());
  for (size_t center = 0; center < count; ++center) {
    double least = kInfinity;
    for (int trial = 0; trial < (center == 0 ? 1 : kTrialsPerCenter); ++trial) {
      const size_t drawn = center == 0 ? random() % points.rows() : DrawByWeight(nearest, random);
      WK_RETURN_IF_ERROR(ForEachRow(points.rows(), points.columns(), job, [&](size_t row) {
        tried[row] = std::min(nearest[row], SquaredDistance(points[row], points[drawn]));
      }));
      const double inertia = Sum(tried);
      if (trial > 0 && inertia >= least) continue;
      least = inertia;
      std::swap(best, tried);
      std::ranges::copy(points[drawn], centers[center].begin());
    }
    std::swap(nearest, best);
  }
  return centers;
}

absl::StatusOr<PointClusters> Assign(const DenseMatrix& points, const DenseMatrix& centers,
                                     Job& job) {
  PointClusters clusters{.memberships = Memberships(points.rows())};
  std::vector<double> costs(points.rows());
  std::vector<double> silhouettes(points.rows());
  const size_t work = centers.rows() * centers.columns();
  WK_RETURN_IF_ERROR(ForEachRow(points.rows(), work, job, [&](size_t row) {
    double own = kInfinity;
    double other = kInfinity;
    for (uint32_t center = 0; center < centers.rows(); ++center) {
      const double cost = SquaredDistance(points[row], centers[center]);
      if (cost < own) clusters.memberships[row] = center;
      other = std::min(other, std::max(own, cost));
      own = std::min(own, cost);
    }
    costs[row] = own;
    if (other < kInfinity) silhouettes[row] = Silhouette(std::sqrt(own), std::sqrt(other));
  }));
  clusters.inertia = Sum(costs);
  clusters.silhouette = Sum(silhouettes) / static_cast<double>(points.rows());
  return clusters;
}

// The centre of an empty cluster stays.
absl::Status MoveCenters(const DenseMatrix& points, const Memberships& memberships,
                         DenseMatrix& centers, Job& job) {
  std::vector<double> sizes(centers.rows());
  for (const uint32_t center : memberships) {
    if (sizes[center] == 0) std::ranges::fill(centers[center], 0);
    ++sizes[center];
  }
  return ForEachIndex(points.rows(), job, [&](size_t row) {
    AddScaled(centers[memberships[row]], 1 / sizes[memberships[row]], points[row]);
  });
}

absl::StatusOr<PointClusters> RunOnce(const DenseMatrix& points, size_t count, uint64_t seed,
                                      Job& job) {
  WK_ASSIGN_OR_RETURN(DenseMatrix centers, FirstCenters(points, count, seed, job));
  WK_ASSIGN_OR_RETURN(PointClusters clusters, Assign(points, centers, job));
  for (int round = 0; round < kMostRounds; ++round) {
    const Memberships before = std::move(clusters.memberships);
    WK_RETURN_IF_ERROR(MoveCenters(points, before, centers, job));
    WK_ASSIGN_OR_RETURN(clusters, Assign(points, centers, job));
    if (clusters.memberships == before) break;
  }
  return clusters;
}

}  // namespace

absl::StatusOr<PointClusters> ClusterPoints(const DenseMatrix& points, size_t count, size_t starts,
                                            uint64_t seed, Job& job) {
  const size_t affordable = kWorkOfAllStarts / (points.rows() * points.columns() * count + 1);
  std::vector<PointClusters> runs(std::clamp<size_t>(affordable, 1, starts));
  WK_RETURN_IF_ERROR(job.ParallelFor(runs.size(), [&](size_t run, Job& worker) -> absl::Status {
    WK_ASSIGN_OR_RETURN(runs[run], RunOnce(points, count, seed * starts + run, worker));
    return absl::OkStatus();
  }));
  return std::move(*std::ranges::min_element(runs, {}, &PointClusters::inertia));
}

}  // namespace warpkin::core
