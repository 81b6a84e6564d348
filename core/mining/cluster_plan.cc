#include "core/mining/cluster_plan.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <span>

#include "absl/container/flat_hash_map.h"
#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "core/base/draw.h"
#include "core/mining/spectrum.h"
#include "core/snn/graph.h"

namespace warpkin::core {
namespace {

constexpr size_t kLargestSample = 20'000;  // A graph costs up to the square of its size.
constexpr size_t kLeastSample = 2'000;
constexpr size_t kSamplePerCluster = 10;
constexpr size_t kCopiesKept = 32;  // Enough to fill each other's neighbourhoods.

// A series as it is compared, rounded to a billionth of each channel's range. Scaled and shifted
// copies thus come out equal under z, though normalising rounds them differently.
std::vector<double> ShapeOf(const Series& series, const Settings& settings) {
  constexpr int kBits = 30;
  const int length = settings.ComparedLength(series.values.length());
  Values shape = Prepare(series.values.view(), length, settings.normalize);
  for (size_t start = 0; start < shape.data.size(); start += length) {
    const std::span<double> channel = std::span(shape.data).subspan(start, length);
    const auto [low, high] = std::ranges::minmax(channel);
    if (!std::isnormal(high - low)) continue;
    const double step = std::ldexp(1.0, std::ilogb(high - low) - kBits);
    for (double& value : channel) value = std::nearbyint(value / step) * step;
  }
  return shape.data;
}

absl::Status ChooseNodes(ClusterPlan& plan, Job& job) {
  const auto shape_of = [&](size_t i) { return ShapeOf(*plan.sample[i], plan.settings); };
  std::vector<size_t> hashes(plan.sample.size());
  WK_RETURN_IF_ERROR(job.ParallelFor(hashes.size(), [&](size_t i, Job& /*worker*/) {
    hashes[i] = absl::HashOf(shape_of(i));
    return absl::OkStatus();
  }));
  const auto hash = [&](size_t i) { return hashes[i]; };
  const auto equal = [&](size_t a, size_t b) {
    return a == b || (hashes[a] == hashes[b] && shape_of(a) == shape_of(b));
  };
  struct Copies {
    uint32_t first_node = 0;
    size_t count = 0;
  };
  absl::flat_hash_map<size_t, Copies, decltype(hash), decltype(equal)> shapes(0, hash, equal);
  const size_t most_copies = std::max(kCopiesKept, plan.options.s.value_or(0));
  for (size_t i = 0; i < plan.sample.size(); ++i) {
    WK_RETURN_IF_ERROR(job.Poll());
    Copies& copies = shapes[i];
    if (copies.count == 0) copies.first_node = static_cast<uint32_t>(plan.nodes.size());
    if (copies.count < most_copies) plan.nodes.push_back(plan.sample[i]);
    ++copies.count;
    plan.node_of.push_back(copies.first_node);
  }
  plan.shapes = shapes.size();
  return absl::OkStatus();
}

absl::Status RequireWithin(const char* name, std::optional<size_t> value, size_t least,
                           size_t limit, size_t series) {
  if (!value || (*value >= least && *value <= std::min(limit, series))) return absl::OkStatus();
  const std::string bound = *value < least    ? absl::StrCat("at least ", least)
                            : series <= limit ? absl::StrCat("at most the ", series, " series")
                                              : absl::StrCat("at most ", limit);
  return absl::InvalidArgumentError(absl::StrCat(name, " must be ", bound, ", and is ", *value));
}

}  // namespace

// Lists that grow like the logarithm keep a cluster connected. Longer ones blur it, most of all if
// they are longer than it is.
size_t ClusterPlan::NeighborhoodSize(size_t clusters) const {
  constexpr size_t kLeast = 3;
  const size_t connecting = 2 * static_cast<size_t>(std::bit_width(nodes.size()));
  const size_t chosen = std::max(kLeast, std::min(connecting, nodes.size() / clusters));
  return std::min(options.s.value_or(chosen), nodes.size());
}

size_t ClusterPlan::MemoryBytes(size_t threads) const {
  constexpr size_t kBytesPerSeries = 128;
  constexpr size_t kCopiesOfAverage = 4;
  constexpr size_t kUsualCount = 30;
  size_t largest = 0;
  for (const SeriesPtr& node : nodes) {
    const int length = settings.ComparedLength(node->values.length());
    largest = std::max(largest, Snapshot::MemoryBytesToAdd(*node, length));
  }
  const size_t averages = options.count.value_or(std::min(kUsualCount, shapes));
  return series.size() * kBytesPerSeries + averages * kCopiesOfAverage * largest +
         Spectrum::MemoryBytes(nodes.size(), GraphSize(), options.count ? 1 : threads);
}

size_t ClusterPlan::GraphBytes() const {
  size_t bytes = Graph::MemoryBytes(nodes.size(), GraphSize());
  for (const SeriesPtr& node : nodes) {
    const int length = settings.ComparedLength(node->values.length());
    bytes += Snapshot::MemoryBytesToAdd(*node, length) - core::MemoryBytes(*node);
  }
  return bytes;
}

absl::StatusOr<ClusterPlan> PlanClusters(const Snapshot& snapshot, const ClusterOptions& options,
                                         Job& job) {
  ClusterPlan plan{.options = options, .settings = snapshot.settings()};
  plan.settings.comparison = options.comparison;
  WK_ASSIGN_OR_RETURN(plan.series,
                      snapshot.List(options.filter, "", std::numeric_limits<size_t>::max(), job));
  const size_t size = plan.series.size();
  if (size == 0) {
    return absl::FailedPreconditionError(snapshot.size() == 0 ? "there are no series to cluster"
                                                              : "no series passes the filter");
  }
  WK_RETURN_IF_ERROR(RequireWithin("the number of clusters", options.count, 1, kMaxClusters, size));
  WK_RETURN_IF_ERROR(RequireWithin("s", options.s, 2, kMaxClusterNeighbors, size));
  const size_t few = std::max(kLeastSample, kSamplePerCluster * options.count.value_or(0));
  const bool on_graph = options.method == ClusterMethod::kSnn;
  plan.sample = Draw(plan.series, on_graph ? kLargestSample : few, options.seed);
  WK_RETURN_IF_ERROR(ChooseNodes(plan, job));
  return plan;
}

}  // namespace warpkin::core
