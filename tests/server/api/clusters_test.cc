#include <algorithm>
#include <string>
#include <vector>

#include "tests/server/fixture.h"

namespace warpkin {
namespace {

using testing::ElementsAre;

using ClustersTest = ServerTest;

TEST_F(ClustersTest, AFilterGivesWhatACollectionOfThoseSeriesGives) {
  std::vector<Series> series = Walks(90, 24);
  for (size_t i = 0; i < series.size(); ++i) series[i].label = i < 60 ? "in" : "out";
  Store(series, {.create = true});
  series.resize(60);
  ASSERT_OK(client().Write("part", series, {.create = true}));
  const Clustering part = client().Cluster("part").value();
  const Clustering filtered = client().Cluster("c", {.filter = {Filter::LabelIn{{"in"}}}}).value();
  EXPECT_EQ(filtered.clusters, part.clusters);
  const auto best = std::ranges::max_element(part.curve, {}, &ClusterCountScore::score);
  EXPECT_EQ(best->cluster_count, part.clusters.size());
}

TEST_F(ClustersTest, AReadyGraphSavesWorkAndChangesNothing) {
  Store(Walks(90, 24), {.create = true});
  const ClusterOptions options{.cluster_count = 4, .comparison = {.measure = "erp"}, .seed = 7};
  const Clustering first = client().Cluster("c", options).value();
  ASSERT_OK(client().BuildGraph("c", 50, options.comparison));
  const Clustering second = client().Cluster("c", options).value();
  EXPECT_EQ(second.clusters, first.clusters);
  EXPECT_EQ(first.report.candidates, 90 * 89 + 90 * 4);
  EXPECT_EQ(second.report.candidates, 90 * 4);
  EXPECT_EQ(second.settings.comparison.measure, "erp");
  EXPECT_EQ(second.seed, 7);
  EXPECT_TRUE(second.curve.empty());
}

TEST_F(ClustersTest, LargeAveragesComeInSeveralMessages) {
  std::vector<Series> series;
  for (int i = 0; i < 6; ++i) {
    series.push_back(Make(std::to_string(i), std::vector<double>(100'000, i)));
  }
  Store(series);
  const Clustering found = client().Cluster("c", {.cluster_count = 6}).value();
  ASSERT_EQ(found.clusters.size(), 6);
  EXPECT_THAT(found.clusters[5].ids, ElementsAre("5"));
  EXPECT_TRUE(found.clusters[5].average == series[5].values);
}

TEST_F(ClustersTest, CountsAgainstTheMemoryBudget) {
  config.memory_budget = 16 << 20;
  Restart();
  Store(Walks(1'000, 4));
  const ClusterOptions wide{.method = ClusterMethod::kKMeans, .s = 1'000};
  EXPECT_REFUSED(client().Cluster("c", wide), kResourceExhausted, "--memory-budget");
  EXPECT_OK(client().Cluster("c", {.cluster_count = 2}));
}

TEST_F(ClustersTest, RefusesWhatCannotBe) {
  Store(Walks(5, 8));
  EXPECT_REFUSED(client().Cluster("c", {.cluster_count = 0}), kInvalidArgument, "at least 1");
  EXPECT_REFUSED(client().Cluster("c", {.cluster_count = 6}), kInvalidArgument, "5 series");
  EXPECT_REFUSED(client().Cluster("c", {.s = -1}), kInvalidArgument, "at least 2");
  ASSERT_OK(client().CreateCollection("empty"));
  EXPECT_REFUSED(client().Cluster("empty"), kFailedPrecondition, "no series");
  ASSERT_OK(client().CreateCollection("long", {}, CollectionKind::kRecordings));
  EXPECT_REFUSED(client().Cluster("long"), kFailedPrecondition, "recordings");
}

}  // namespace
}  // namespace warpkin
