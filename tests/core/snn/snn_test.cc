#include <sys/resource.h>

#include <cmath>
#include <set>
#include <tuple>

#include "core/snn/pairs.h"
#include "core/snn/search.h"
#include "gmock/gmock.h"
#include "tests/core/model.h"

namespace warpkin::core {
namespace {

using ::testing::HasSubstr;

class SnnTest : public ModelTest {
 protected:
  using Row = std::tuple<std::string, size_t, double>;  // Id, shared, primary distance.

  GraphPtr Build(size_t s) {
    SearchStats stats;
    return Do([&](Job& job) { return Graph::Build(snapshot_, comparison(), s, {}, stats, job); });
  }
  GraphPtr CatchUp(const GraphPtr& graph) {
    stats_ = {};
    return Do([&](Job& job) { return graph->CatchUp(snapshot_, {}, stats_, job); });
  }
  absl::StatusOr<SnnPair> Pair(size_t s, const Query& a, const Query& b) {
    return Try([&](Job& job) { return SnnDistance(snapshot_, comparison(), {s}, a, b, job); });
  }

  std::vector<Row> Found(const Graph& graph, size_t s, const Query& query, SearchOptions options) {
    options.comparison = comparison();
    const SnnAnswer answer =
        Do([&](Job& job) { return SnnSearch(graph, {s}, {&query, 1}, options, job); }).front();
    std::vector<Row> rows;
    for (const SnnHit& hit : answer.hits) {
      EXPECT_EQ(hit.distance, Snn{s}.DistanceFor(hit.shared));
      rows.emplace_back(hit.series->id, hit.shared, hit.primary_distance);
    }
    return rows;
  }

  std::vector<Row> Expected(const std::map<const Series*, Members>& lists, size_t s,
                            const Query& query, const SearchOptions& options) {
    const Members own = Neighborhood(query, s);
    std::vector<Row> rows;
    for (const Hit& hit : Ranking(query)) {
      const size_t shared = Shared(own, lists.at(hit.series));
      if (shared == 0 || Snn{s}.DistanceFor(shared) > options.max_distance) continue;
      if (options.filter.Matches(*hit.series)) {
        rows.emplace_back(hit.series->id, shared, hit.distance);
      }
    }
    StableSortBy(rows, [&](const Row& row) { return s - std::get<1>(row); });
    rows.resize(std::min(rows.size(), options.k));
    return rows;
  }

  // Every list and reverse list, by id.
  static auto Contents(const Graph& graph) {
    std::set<std::tuple<std::string, size_t, std::string, double>> entries;
    for (const SeriesPtr& series : samples::All(graph.snapshot())) {
      const NodeId node = graph.NodeOf(*series);
      size_t rank = 0;
      for (const Neighbor& next : graph.neighbors(node)) {
        entries.emplace(series->id, rank++, graph.series(next.node).id, next.distance);
      }
      for (const ReverseNeighbor& reverse : graph.reverse_neighbors(node)) {
        EXPECT_TRUE(
            entries.emplace(series->id, reverse.rank, graph.series(reverse.node).id, -1).second);
      }
    }
    return entries;
  }

  SearchStats stats_;
};

TEST_F(SnnTest, ANewSeriesTakesASharedNeighborAway) {
  Add({MakeSeries("a", {0}), MakeSeries("b", {1}), MakeSeries("c", {3}), MakeSeries("d", {10}),
       MakeSeries("e", {12})});
  EXPECT_THAT(Pair(2, Stored("a"), Stored("b"))->shared,
              testing::ElementsAre(Stored("a").left_out, Stored("b").left_out));
  EXPECT_EQ(Pair(2, Stored("a"), Stored("d"))->distance, 1);
  Add({MakeSeries("f", {0.4})});
  EXPECT_THAT(Pair(2, Stored("a"), Stored("b"))->shared,
              testing::ElementsAre(Stored("f").left_out));
}

TEST_F(SnnTest, RefusesASizeOutsideTheCollection) {
  AddRandom(5);
  EXPECT_THAT(Pair(0, Stored("0"), Stored("1")).status().ToString(), HasSubstr("at least 1"));
  EXPECT_THAT(Pair(6, Stored("0"), Stored("1")).status().ToString(), HasSubstr("series, 5"));
  EXPECT_EQ(Pair(5, Stored("0"), Stored("1"))->distance, 0);
  EXPECT_FALSE(Build(3)->CheckServes(comparison(), 4).ok());
}

TEST_F(SnnTest, PairsAndMatricesEqualTheDefinition) {
  AddRandom(40);
  const GraphPtr graph = Build(12);
  const Values outside{RandomValues()};
  const std::vector<Query> rows = {Stored("3"), {outside.view()}, Stored("17"), Stored("3")};
  const std::vector<Query> columns = {Stored("17"), Stored("8"), {outside.view()}};
  for (const size_t s : {1, 2, 12}) {
    std::vector<double> expected;
    for (const Query& row : rows) {
      for (const Query& column : columns) {
        expected.push_back(
            Snn{s}.DistanceFor(Shared(Neighborhood(row, s), Neighborhood(column, s))));
        EXPECT_EQ(Pair(s, row, column)->distance, expected.back());
      }
    }
    for (const Graph* ready : {graph.get(), static_cast<const Graph*>(nullptr)}) {
      const SnnBlock block = Do([&](Job& job) {
        return SnnMatrix(snapshot_, comparison(), {s}, rows, columns, ready, job);
      });
      EXPECT_EQ(block.distances, expected);
    }
  }
}

TEST_F(SnnTest, SearchesEqualTheDefinitionUnderEveryMeasure) {
  for (const Measure& measure : Measure::All()) {
    SCOPED_TRACE(measure.name());
    Reset(Raw(measure.name().c_str(),
              measure.takes_window() ? Lengths::kNative : Lengths::kResample));
    AddRandom(50);
    const GraphPtr graph = Build(15);
    for (const size_t s : {1, 6, 15}) {
      const auto lists = Neighborhoods(s);
      for (size_t plan = 0; plan < 24; ++plan) {
        const Values outside{RandomValues()};
        const Query query = plan % 2 == 0 ? Stored(std::to_string(plan)) : Query{outside.view()};
        SearchOptions options{.k = plan % 3 == 0 ? SearchOptions::kEverything : 1 + Below(20)};
        if (Below(3) == 0) options.filter = {Filter::LabelIn{{"x", "xx"}}};
        if (Below(3) == 0) options.max_distance = 0.5;
        ASSERT_EQ(Found(*graph, s, query, options), Expected(lists, s, query, options));
      }
    }
  }
}

TEST_F(SnnTest, RandomWritesLeaveTheGraphOfAFreshBuild) {
  for (const auto& [measure, size, s] :
       {std::tuple("dtw", 120, 6), std::tuple("edr", 150, 10), std::tuple("manhattan", 80, 2),
        std::tuple("dtw", 60, 1), std::tuple("erp", 14, 10)}) {
    SCOPED_TRACE(testing::Message() << measure << ", s = " << s);
    Reset(Raw(measure));
    AddRandom(size);
    GraphPtr graph = Build(s);
    for (int step = 0; step < 60; ++step) {
      // Ids come from a range twice as large as the collection, so half of the additions replace.
      for (size_t writes = 1 + Below(4); writes > 0; --writes) {
        const size_t number = Below(2 * static_cast<size_t>(size));
        Below(2) == 0 ? Add({RandomSeries(number)}) : Remove({std::to_string(number)});
      }
      const GraphPtr earlier = graph;
      const auto before = Contents(*earlier);
      graph = CatchUp(graph);
      ASSERT_EQ(Contents(*graph), Contents(*Build(s))) << "step " << step;
      ASSERT_EQ(Contents(*earlier), before) << "the earlier version changed";
      if (step % 20 != 0 || snapshot_.size() < graph->s()) continue;
      const Query query = Query::Stored(*samples::All(snapshot_).front());
      ASSERT_EQ(Found(*graph, s, query, {.k = 7}), Expected(Neighborhoods(s), s, query, {.k = 7}));
    }
  }
}

TEST_F(SnnTest, AGraphSurvivesShrinkingBelowItsSize) {
  AddRandom(12);
  GraphPtr graph = Build(12);
  for (size_t number = 0; number < 24; ++number) {
    number < 12 ? Remove({std::to_string(number)}) : Add({RandomSeries(number)});
    graph = CatchUp(graph);
    ASSERT_EQ(Contents(*graph), Contents(*Build(12)));
  }
}

TEST_F(SnnTest, SeventyThousandSeriesTakeLinearMemoryAndCatchUpCheaply) {
  constexpr size_t kCount = 70'000;
  Reset(Raw("euclidean"));
  const auto point = [&] { return static_cast<double>(Below(1'000'000)); };
  std::vector<SeriesPtr> series(kCount);
  for (size_t i = 0; i < kCount; ++i) {
    series[i] = MakeSeries(std::to_string(i), {point(), point(), point()});
  }
  series[0] = MakeSeries("outlier", {1e9, 1e9, 1e9});
  Add(series);
  GraphPtr graph = Build(4);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  EXPECT_LT(usage.ru_maxrss, 2'000'000) << "kB, where a table of all pairs takes 39 GB";

  Add({MakeSeries("new", series[5]->values.data)});
  graph = CatchUp(graph);
  EXPECT_LT(stats_.candidates, 3 * kCount);
  EXPECT_LT(stats_.completed, kCount / 10);
  EXPECT_EQ(graph->series(graph->neighbors(graph->NodeOf(*series[5]))[1].node).id, "new");
  EXPECT_THAT(Found(*graph, 2, Stored("5"), {.k = 1}), testing::ElementsAre(Row{"new", 2, 0}));
}

}  // namespace
}  // namespace warpkin::core
