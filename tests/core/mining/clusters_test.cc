#include "core/mining/clusters.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numbers>
#include <string>
#include <tuple>
#include <vector>

#include "common/status_macros.h"
#include "core/mining/barycenter.h"
#include "core/mining/eigenvectors.h"
#include "core/pairwise/pairs.h"
#include "gmock/gmock.h"
#include "tests/core/world.h"

namespace warpkin::core {
namespace {

using samples::WithJob;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr std::array kMethods = {ClusterMethod::kSnn, ClusterMethod::kKMeans};

absl::StatusOr<Clustering> TryClusters(const Snapshot& snapshot, ClusterOptions options,
                                       int threads = 1) {
  options.comparison = snapshot.settings().comparison;
  const auto work = [&](Job& job) -> absl::StatusOr<Clustering> {
    WK_ASSIGN_OR_RETURN(const ClusterPlan plan, PlanClusters(snapshot, options, job));
    SearchStats stats;
    WK_ASSIGN_OR_RETURN(const GraphPtr graph, BuildClusterGraph(plan, {}, stats, job));
    WK_ASSIGN_OR_RETURN(Clustering found, FindClusters(plan, *graph, {}, job));
    found.stats += stats;
    return found;
  };
  return WithJob(work, threads);
}

// Series `i` has the values make(i).
template <class Make>
Snapshot Made(int count, const Make& make, const Settings& settings = samples::Raw("0")) {
  std::vector<SeriesPtr> series(count);
  for (int i = 0; i < count; ++i) series[i] = samples::MakeSeries(std::to_string(i), make(i));
  return samples::Add(Snapshot(settings), series);
}

// `size` points around each place on a line, taking turns.
Snapshot Blobs(const std::vector<double>& places, int size) {
  samples::Random random(1);
  return Made(size * static_cast<int>(places.size()), [&](int i) {
    return Values{{places[i % places.size()] + random.Normal(), random.Normal(), random.Normal()}};
  });
}

// The cluster of each of the groups that take turns, which must not be split.
Memberships ClustersOfGroups(const Clustering& found, size_t groups) {
  for (size_t i = groups; i < found.memberships.size(); ++i) {
    EXPECT_EQ(found.memberships[i], found.memberships[i % groups]) << i;
  }
  return {found.memberships.begin(), found.memberships.begin() + static_cast<ptrdiff_t>(groups)};
}

auto AllOf(const Clustering& found) {
  std::vector<std::tuple<size_t, size_t, std::vector<double>, double>> clusters;
  for (const SeriesCluster& one : found.clusters) {
    clusters.emplace_back(one.size, one.representative, one.average.data, one.quality);
  }
  return std::tuple(clusters, found.memberships, found.distances, found.quality);
}

// Recomputes all that follows from the memberships and the averages.
void ExpectConsistent(const Snapshot& snapshot, const Clustering& found) {
  const Settings& settings = snapshot.settings();
  const std::vector<SeriesPtr> series = samples::All(snapshot);
  std::vector<double> sums(found.clusters.size());
  for (size_t i = 0; i < series.size(); ++i) {
    std::vector<double> distances;
    for (const SeriesCluster& cluster : found.clusters) {
      distances.push_back(*WithJob([&](Job& job) {
        return Distance(settings, settings.comparison, series[i]->values.view(),
                        cluster.average.view(), job);
      }));
    }
    const uint32_t own = found.memberships.at(i);
    ASSERT_EQ(found.distances[i], distances.at(own));
    EXPECT_GE(found.distances[i], found.distances[found.clusters[own].representative]);
    distances.erase(distances.begin() + own);
    if (!distances.empty())
      sums[own] += Silhouette(found.distances[i], std::ranges::min(distances));
  }
  for (size_t number = 0; number < sums.size(); ++number) {
    const SeriesCluster& cluster = found.clusters[number];
    ASSERT_GT(cluster.size, 0);
    EXPECT_EQ(cluster.size, std::ranges::count(found.memberships, number));
    EXPECT_EQ(found.memberships[cluster.representative], number);
    EXPECT_EQ(cluster.quality, sums[number] / static_cast<double>(cluster.size));
    EXPECT_TRUE(
        std::ranges::all_of(cluster.average.data, [](double x) { return std::isfinite(x); }));
  }
  EXPECT_TRUE(std::ranges::is_sorted(found.clusters, std::greater(), &SeriesCluster::size));
}

TEST(Clusters, AnyDataGivesThoseAskedForWhateverTheThreadsAndTheOrderOfWriting) {
  for (uint64_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    World world(seed);
    if (world.settings.lengths == Lengths::kResample) world.settings.length = world.length;
    const int size = world.random.Between(1, 40);
    const Snapshot snapshot = Made(size, [&](int) { return world.Draw(); }, world.settings);
    Snapshot backwards(world.settings);
    const std::vector<SeriesPtr> series = samples::All(snapshot);
    for (int i = size - 1; i >= 0; --i) backwards = samples::Add(backwards, {series[i]});

    ClusterOptions options{.method = kMethods[seed % 2], .seed = seed};
    if (!world.random.OneIn(3)) options.count = world.random.Between(1, std::min(size, 12));
    const Clustering found = TryClusters(snapshot, options).value();
    EXPECT_EQ(found.clusters.size(), options.count.value_or(found.clusters.size()));
    ExpectConsistent(snapshot, found);
    for (const CountScore& one : found.curve) EXPECT_TRUE(one.score >= 0 && one.score <= 1);
    options.count = found.clusters.size();
    EXPECT_EQ(AllOf(TryClusters(backwards, options, 3).value()), AllOf(found));
  }
}

TEST(Clusters, FindsGroupsAndTheirNumber) {
  for (const ClusterMethod method : kMethods) {
    const Clustering found = TryClusters(Blobs({0, 12, 24, 36}, 30), {.method = method}).value();
    EXPECT_THAT(ClustersOfGroups(found, 4), ElementsAre(0, 1, 2, 3));
    EXPECT_EQ(found.clusters.size(), 4);
    EXPECT_GT(found.quality, 0.8);
    EXPECT_NEAR(found.clusters[2].average.data[0], 24, 1);
  }
}

// k-means would cut across both, and so would short walks.
TEST(Clusters, TheGraphSeparatesTwoMoonsThatTouch) {
  constexpr int kSize = 4'000;
  samples::Random random(1);
  const Snapshot moons = Made(kSize, [&](int i) {
    const double side = i % 2 == 0 ? 1 : -1;
    const double angle = std::numbers::pi * i / kSize;
    return Values{{side * (std::cos(angle) - 0.5) + 0.09 * random.Normal(),
                   side * (std::sin(angle) - 0.25) + 0.09 * random.Normal()}};
  });
  const Memberships found = TryClusters(moons, {.count = 2}, 2).value().memberships;
  int apart = 0;
  for (int i = 0; i < kSize; i += 2) apart += found[i] != found[i + 1] ? 2 : 0;
  EXPECT_GT(apart, 0.97 * kSize);
}

TEST(Clusters, JoinsTheNearestPartsOfADisconnectedGraph) {
  const Clustering found = TryClusters(Blobs({0, 900, 50, 1'000, 100}, 20), {.count = 2}).value();
  EXPECT_THAT(ClustersOfGroups(found, 5), ElementsAre(0, 1, 0, 1, 0));
}

TEST(Clusters, CountsMorePartsThanItWouldTry) {
  const Snapshot copies = Made(35 * 40, [](int i) { return Values{{1.0 * (i % 35)}}; });
  EXPECT_EQ(TryClusters(copies, {}).value().clusters.size(), 35);
}

TEST(Clusters, AlikeSeriesTakeLinearWork) {
  constexpr int kSize = 3'000;
  const auto flat = [](int i) { return Values{std::vector<double>(8, i)}; };
  const auto scaled = [](int i) { return Values{{0.1 * (i + 1), 0.3 * (i + 1), 0.7 * (i + 1)}}; };
  for (const Snapshot& alike : {Made(kSize, flat, {}), Made(kSize, scaled, {})}) {
    for (const ClusterMethod method : kMethods) {
      EXPECT_EQ(TryClusters(alike, {.method = method}).value().clusters.size(), 1);
      const Clustering found = TryClusters(alike, {.count = 3, .method = method}).value();
      ASSERT_EQ(found.clusters.size(), 3);
      EXPECT_GT(found.clusters.back().size, 0);
      EXPECT_LT(found.stats.candidates, 50 * kSize);
      EXPECT_THAT(found.distances, Each(testing::Lt(1e-12)));
    }
  }
}

TEST(Clusters, PlacesTheSeriesThatAreNotInTheSample) {
  const Snapshot blobs = Blobs({0, 30, 60}, 7'000);
  for (const ClusterMethod method : kMethods) {
    const Clustering found = TryClusters(blobs, {.count = 3, .method = method, .s = 10}, 2).value();
    EXPECT_THAT(ClustersOfGroups(found, 3), ElementsAre(0, 1, 2));
  }
}

TEST(Clusters, RefusesWhatCannotBe) {
  const auto refusal = [](const ClusterOptions& options) {
    return TryClusters(Blobs({0}, 5), options).status().ToString();
  };
  EXPECT_THAT(refusal({.count = 6}), HasSubstr("at most the 5 series, and is 6"));
  EXPECT_THAT(refusal({.s = 6}), HasSubstr("s must be at most the 5 series"));
  EXPECT_THAT(refusal({.filter = Filter::LabelNotIn({""})}), HasSubstr("no series passes"));
  EXPECT_THAT(TryClusters(Blobs({0}, 1'001), {.count = 1'001}).status().ToString(),
              HasSubstr("at most 1000"));
}

// Half of the identity and half of a cyclic shift: the values are cos(pi k / n) squared.
TEST(LeadingModes, AreThoseOfARing) {
  constexpr uint32_t kSize = 200;
  SparseMatrix ring(kSize);
  for (uint32_t i = 0; i < kSize; ++i) ring[i] = {{i, 0.5}, {(i + 1) % kSize, 0.5}};
  const std::vector<double> even(kSize, 1);
  Modes modes = WithJob([&](Job& job) { return LeadingModes(ring, even, 24, 0, job); }).value();
  std::ranges::sort(modes.values, std::greater());
  for (int mode = 0; mode < 7; ++mode) {
    const int waves = (mode + 1) / 2;
    EXPECT_NEAR(modes.values[mode], std::pow(std::cos(std::numbers::pi * waves / kSize), 2), 1e-9);
  }
}

TEST(Barycenter, KeepsAPeakThatAPlainMeanWouldSmear) {
  const Settings settings = samples::Raw("full");
  const std::vector<Values> spikes = {samples::Spike(9, 2, 4), samples::Spike(9, 4, 5),
                                      samples::Spike(9, 6, 9)};
  const std::vector<ValuesView> members = {spikes[0].view(), spikes[1].view(), spikes[2].view()};
  Values average = WithJob([&](Job& job) { return Medoid(settings, members, job); }).value();
  EXPECT_EQ(average.data, spikes[1].data);
  ASSERT_TRUE(
      WithJob([&](Job& job) { return RefineBarycenter(settings, members, average, job); }).ok());
  EXPECT_EQ(average.data, samples::Spike(9, 4, 6).data);
}

}  // namespace
}  // namespace warpkin::core
