#include "core/mining/clusters.h"

#include <algorithm>
#include <memory>
#include <numeric>
#include <span>
#include <string>
#include <utility>

#include "common/status_macros.h"
#include "core/base/draw.h"
#include "core/base/slices.h"
#include "core/base/yielding.h"
#include "core/knn/search.h"
#include "core/mining/barycenter.h"
#include "core/pairwise/pairs.h"

namespace warpkin::core {
namespace {

constexpr size_t kMedoidCandidates = 16;
constexpr size_t kMostAveraged = 1'000;  // Members of one cluster.
constexpr int kAveragingSteps = 3;
constexpr size_t kLeastBatch = 10'000;  // The series that k-means learns from.
constexpr size_t kBatchPerCluster = 50;
constexpr size_t kMostRounds = 20;
constexpr size_t kSettledOneIn = 500;  // k-means ends when fewer series move.
constexpr size_t kQueriesAtOnce = 2'048;

// Where some series stand among the averages.
struct Placement {
  Memberships memberships;
  std::vector<double> distances;    // To the average of its cluster.
  std::vector<double> silhouettes;  // Both are empty until they are measured.
};

// Gives each empty cluster one series from a cluster that can spare it: the farthest, if that is
// known, and then the last. Returns the series that it moved.
absl::StatusOr<std::vector<size_t>> FillEmpty(Placement& placement, size_t count, Job& job) {
  Memberships& memberships = placement.memberships;
  std::vector<size_t> sizes(count);
  for (const uint32_t cluster : memberships) ++sizes[cluster];
  std::vector<size_t> moved;
  if (std::ranges::count(sizes, 0U) == 0) return moved;
  std::vector<std::pair<double, size_t>> donors(memberships.size());
  for (size_t i = 0; i < donors.size(); ++i) {
    donors[i] = {placement.distances.empty() ? 0 : placement.distances[i], i};
  }
  WK_RETURN_IF_ERROR(Sort(std::span(donors), std::ranges::less(), job));
  for (uint32_t cluster = 0; cluster < count; ++cluster) {
    for (; sizes[cluster] == 0; donors.pop_back()) {
      const size_t donor = donors.back().second;
      if (sizes[memberships[donor]] == 1) continue;
      --sizes[memberships[donor]];
      ++sizes[cluster];
      memberships[donor] = cluster;
      moved.push_back(donor);
    }
  }
  return moved;
}

// The average of each cluster, and the steps that k-means alternates.
class Averages {
 public:
  Averages(const ClusterPlan& plan, size_t count, SearchStats& stats)
      : settings_(plan.settings), seed_(plan.options.seed), shapes_(count), stats_(stats) {}

  // Takes `steps` steps towards the barycentres, at first from medoids. No cluster may be empty.
  absl::Status Refine(std::span<const SeriesPtr> series, const Memberships& memberships, int steps,
                      Job& job) {
    std::vector<std::vector<ValuesView>> members(shapes_.size());
    WK_RETURN_IF_ERROR(ForEachIndex(series.size(), job, [&](size_t i) {
      members[memberships[i]].push_back(series[i]->values.view());
    }));
    return job.ParallelFor(shapes_.size(), [&](size_t cluster, Job& worker) -> absl::Status {
      Values& shape = shapes_[cluster];
      if (shape.data.empty()) {
        const std::vector<ValuesView> few = Draw(members[cluster], kMedoidCandidates, seed_);
        WK_ASSIGN_OR_RETURN(shape, Medoid(settings_, few, worker));
      }
      const std::vector<ValuesView> many = Draw(members[cluster], kMostAveraged, seed_);
      for (int step = 0; step < steps; ++step) {
        WK_RETURN_IF_ERROR(RefineBarycenter(settings_, many, shape, worker));
      }
      return absl::OkStatus();
    });
  }

  // Measures the series in the clusters of `memberships`, or if that is empty in the nearest.
  absl::StatusOr<Placement> Place(std::span<const SeriesPtr> series, Memberships memberships,
                                  const Progress& progress, Job& job) {
    const bool free = memberships.empty();
    memberships.resize(series.size());
    Placement placement{std::move(memberships), std::vector<double>(series.size()),
                        std::vector<double>(series.size())};
    WK_ASSIGN_OR_RETURN(const Snapshot index, Index(job));
    size_t done = 0;
    const auto place = [&](std::span<const SeriesPtr> some) -> absl::Status {
      std::vector<Query> queries;
      for (const SeriesPtr& one : some) queries.push_back({.values = one->values.view()});
      const SearchOptions two{.comparison = settings_.comparison, .k = 2};
      WK_ASSIGN_OR_RETURN(const std::vector<Answer> answers, Search(index, queries, two, job));
      for (size_t i = 0; i < some.size(); ++i) {
        stats_ += answers[i].stats;
        if (free) placement.memberships[done + i] = ClusterOf(answers[i].hits.front());
      }
      WK_RETURN_IF_ERROR(job.ParallelFor(some.size(), [&](size_t i, Job& worker) {
        return Measure(queries[i].values, answers[i].hits, done + i, placement, worker);
      }));
      done += some.size();
      if (progress) progress(done, series.size());
      return absl::OkStatus();
    };
    WK_RETURN_IF_ERROR(ForEachSlice(series, kQueriesAtOnce, place));
    return placement;
  }

  // Puts each series into the nearest cluster. One that stays empty starts anew from the series
  // that fits worst.
  absl::StatusOr<Placement> Assign(std::span<const SeriesPtr> series, const Progress& progress,
                                   Job& job) {
    WK_ASSIGN_OR_RETURN(Placement placement, Place(series, {}, progress, job));
    WK_ASSIGN_OR_RETURN(const auto moved, FillEmpty(placement, shapes_.size(), job));
    if (moved.empty()) return placement;
    for (const size_t i : moved) {
      const ValuesView alone = series[i]->values.view();
      WK_ASSIGN_OR_RETURN(shapes_[placement.memberships[i]], Medoid(settings_, {&alone, 1}, job));
    }
    return Place(series, std::move(placement.memberships), progress, job);
  }

  std::vector<Values> Take() && { return std::move(shapes_); }

 private:
  static uint32_t ClusterOf(const Hit& hit) {
    return static_cast<uint32_t>(std::stoul(hit.series->id));
  }

  absl::StatusOr<Snapshot> Index(Job& job) const {
    std::vector<SeriesPtr> series;
    series.reserve(shapes_.size());
    for (const Values& shape : shapes_) {
      series.push_back(std::make_shared<Series>(Series{{std::to_string(series.size())}, shape}));
    }
    return Snapshot(settings_).With(std::move(series), job);
  }

  // `nearest` holds the two nearest averages, or the only one.
  absl::Status Measure(ValuesView values, const std::vector<Hit>& nearest, size_t place,
                       Placement& placement, Job& job) const {
    const uint32_t cluster = placement.memberships[place];
    double& distance = placement.distances[place];
    const auto own = std::ranges::find(nearest, cluster, ClusterOf);
    if (own != nearest.end()) {
      distance = own->distance;
    } else {
      const ValuesView shape = shapes_[cluster].view();
      WK_ASSIGN_OR_RETURN(distance, Distance(settings_, settings_.comparison, values, shape, job));
    }
    const Hit& other = own == nearest.begin() ? nearest.back() : nearest.front();
    placement.silhouettes[place] = Silhouette(distance, other.distance);
    return absl::OkStatus();
  }

  const Settings& settings_;
  uint64_t seed_;
  std::vector<Values> shapes_;
  SearchStats& stats_;
};

// Lloyd's algorithm on a batch that is large enough to settle the averages. Only the last
// assignment reads all series.
absl::StatusOr<Placement> RunKMeans(const ClusterPlan& plan, size_t count, Averages& averages,
                                    const Progress& progress, Job& job) {
  const size_t size = std::max(kLeastBatch, kBatchPerCluster * count);
  const std::vector<SeriesPtr> batch = Draw(plan.series, size, plan.options.seed);
  const size_t learning = kMostRounds * batch.size();
  const auto advance = [&](size_t done) {
    if (progress) progress(done, learning + plan.series.size());
  };
  Memberships before(batch.size());
  for (size_t round = 0; round < kMostRounds; ++round) {
    WK_ASSIGN_OR_RETURN(Placement placement, averages.Assign(batch, {}, job));
    WK_RETURN_IF_ERROR(averages.Refine(batch, placement.memberships, 1, job));
    size_t moves = 0;
    for (size_t i = 0; i < batch.size(); ++i)
      moves += before[i] != placement.memberships[i] ? 1 : 0;
    if (moves <= batch.size() / kSettledOneIn) break;
    before = std::move(placement.memberships);
    advance((round + 1) * batch.size());
  }
  const Progress assigning = [&](size_t done, size_t /*total*/) { advance(learning + done); };
  return averages.Assign(plan.series, assigning, job);
}

// Fills in the clusters and numbers them.
void Summarize(Placement placement, std::vector<Values> averages, Clustering& result) {
  std::vector<SeriesCluster> clusters(averages.size());
  std::vector<size_t> firsts(averages.size());
  for (size_t i = 0; i < placement.memberships.size(); ++i) {
    SeriesCluster& cluster = clusters[placement.memberships[i]];
    if (cluster.size == 0) firsts[placement.memberships[i]] = i;
    if (cluster.size == 0 || placement.distances[i] < placement.distances[cluster.representative]) {
      cluster.representative = i;
    }
    ++cluster.size;
    cluster.quality += placement.silhouettes[i];
    result.quality += placement.silhouettes[i];
  }
  result.quality /= static_cast<double>(placement.memberships.size());

  std::vector<uint32_t> order(clusters.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](uint32_t a, uint32_t b) {
    return std::pair(clusters[b].size, firsts[a]) < std::pair(clusters[a].size, firsts[b]);
  });
  std::vector<uint32_t> numbers(clusters.size());
  for (const uint32_t old : order) {
    numbers[old] = static_cast<uint32_t>(result.clusters.size());
    SeriesCluster& cluster = result.clusters.emplace_back(std::move(clusters[old]));
    cluster.average = std::move(averages[old]);
    cluster.quality /= static_cast<double>(cluster.size);
  }
  for (uint32_t& cluster : placement.memberships) cluster = numbers[cluster];
  result.memberships = std::move(placement.memberships);
  result.distances = std::move(placement.distances);
}

}  // namespace

absl::StatusOr<GraphPtr> BuildClusterGraph(const ClusterPlan& plan, const Progress& progress,
                                           SearchStats& stats, Job& job) {
  WK_ASSIGN_OR_RETURN(const Snapshot nodes, Snapshot(plan.settings).With(plan.nodes, job));
  return Graph::Build(nodes, plan.settings.comparison, plan.GraphSize(), progress, stats, job);
}

absl::StatusOr<Clustering> FindClusters(const ClusterPlan& plan, const Graph& graph,
                                        const Progress& progress, Job& job) {
  Clustering result;
  size_t count = plan.options.count.value_or(1);
  if (!plan.options.count) {
    WK_ASSIGN_OR_RETURN(result.curve, ScoreCounts(plan, graph, progress, job));
    const auto best = std::ranges::max_element(result.curve, {}, &CountScore::score);
    if (best != result.curve.end()) count = best->count;
  }
  result.s = plan.NeighborhoodSize(count);

  Placement placement;
  WK_ASSIGN_OR_RETURN(placement.memberships, PartitionGraph(plan, graph, count, result.stats, job));
  WK_RETURN_IF_ERROR(FillEmpty(placement, count, job).status());
  Averages averages(plan, count, result.stats);
  WK_RETURN_IF_ERROR(averages.Refine(plan.sample, placement.memberships, kAveragingSteps, job));
  if (plan.options.method == ClusterMethod::kKMeans) {
    WK_ASSIGN_OR_RETURN(placement, RunKMeans(plan, count, averages, progress, job));
  } else {
    WK_ASSIGN_OR_RETURN(Memberships all, ExtendPartition(plan, graph, placement.memberships,
                                                         progress, result.stats, job));
    WK_ASSIGN_OR_RETURN(placement, averages.Place(plan.series, std::move(all), progress, job));
  }
  Summarize(std::move(placement), std::move(averages).Take(), result);
  return result;
}

}  // namespace warpkin::core
