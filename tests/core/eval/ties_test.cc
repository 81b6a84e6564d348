#include "core/eval/ties.h"

#include "core/eval/snn_control.h"
#include "gmock/gmock.h"
#include "tests/core/model.h"

namespace warpkin::core {
namespace {

using ::testing::HasSubstr;

// Of `queries`, the first `tied` are even chances that ids decide, `lost` of them wrongly.
absl::Status CheckTally(size_t queries, size_t tied, size_t lost) {
  ErrorTally tally;
  for (size_t i = 0; i < queries; ++i) {
    tally.Add(i < tied ? Outcome::OfNearest(i < lost, 1, 1) : Outcome::Decided(false));
  }
  return tally.Check({});
}

TEST(ErrorTallyTest, RefusesWhenOverAThirdAreUndecided) {
  EXPECT_TRUE(CheckTally(300, 100, 50).ok());
  EXPECT_TRUE(absl::IsFailedPrecondition(CheckTally(300, 102, 51)));
  EXPECT_THAT(CheckTally(300, 102, 51).ToString(), HasSubstr("102 of 300"));
}

TEST(ErrorTallyTest, RefusesWhenIdsMoveTheRateEitherWay) {
  EXPECT_TRUE(CheckTally(1'000, 200, 139).ok());
  EXPECT_FALSE(CheckTally(1'000, 200, 141).ok());
  EXPECT_FALSE(CheckTally(1'000, 200, 59).ok());
  EXPECT_TRUE(CheckTally(25, 4, 4).ok());  // Two series of 25 are within the sampling noise.
}

class TiesTest : public ModelTest {
 protected:
  GraphPtr Build(size_t s) {
    SearchStats stats;
    return Do([&](Job& job) { return Graph::Build(snapshot_, comparison(), s, {}, stats, job); });
  }
};

TEST_F(TiesTest, ASearchCountsTheTiesThatItLeavesOut) {
  for (const char* measure : {"dtw", "edr", "lcss"}) {
    Reset(Raw(measure));
    AddRandom(300);
    for (size_t k = 1; k < 40; ++k) {
      const Query query = Stored(std::to_string(k));
      const std::vector<Hit> ranking = Ranking(query);
      LabelCounts expected;
      for (const Hit& hit : std::span(ranking).subspan(k)) {
        if (hit.distance == ranking[k - 1].distance) ++expected[hit.series->label];
      }
      const SearchOptions options{.comparison = comparison(), .k = k, .count_ties = true};
      const auto answers =
          Do([&](Job& job) { return Search(snapshot_, {&query, 1}, options, job); });
      EXPECT_EQ(answers[0].ties_left_out, expected);
      EXPECT_EQ(answers[0].hits.back().series, ranking[k - 1].series);
    }
  }
}

TEST_F(TiesTest, DistancesThatDoNotTieNeedNoControl) {
  std::vector<SeriesPtr> series(60);
  for (size_t i = 0; i < series.size(); ++i) {
    series[i] = MakeSeries(std::to_string(i), {static_cast<double>(random_())}, "x");
  }
  Add(series);
  const auto is_needed = [&] {
    const GraphPtr graph = Build(20);
    return SnnControl::IsNeeded(Do([&](Job& job) { return ListTies::Count(*graph, 20, job); }));
  };
  EXPECT_FALSE(is_needed());
  for (SeriesPtr& one : std::span(series).first(10)) one = MakeSeries(one->id, {0}, "x");
  Add(series);
  EXPECT_TRUE(is_needed());
}

TEST_F(TiesTest, TheControlOwesNothingToIds) {
  std::vector<SeriesPtr> series(60);
  for (size_t i = 0; i < series.size(); ++i) series[i] = RandomSeries(i);
  const Values outside{{0, 1, 2, 1}};
  const Query query{outside.view()};
  std::vector<std::vector<double>> shares(2);
  for (std::vector<double>& found : shares) {
    for (SeriesPtr& one : series) {
      one = MakeSeries(std::to_string(random_()), one->values.data, one->label);
    }
    Reset(Raw("lcss"));
    Add(series);
    const GraphPtr graph = Build(9);
    const SearchOptions options{.comparison = comparison(), .k = 7};
    const auto results = Do([&](Job& job) {
      return SnnControl::Build(snapshot_, comparison(), 9, {}, {}, job)
          ->Classify({9}, {&query, 1}, options, Weights::kDistance, job);
    });
    for (const Vote& vote : results[0].votes) found.push_back(vote.share);
  }
  EXPECT_GT(shares[0].size(), 1);
  EXPECT_EQ(shares[0], shares[1]);
}

}  // namespace
}  // namespace warpkin::core
