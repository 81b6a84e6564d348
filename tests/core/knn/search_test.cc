#include "core/knn/search.h"

#include <cmath>

#include "gmock/gmock.h"
#include "tests/core/every_target.h"
#include "tests/core/reference.h"
#include "tests/core/samples.h"

// Inputs of the kinds that break other DTW libraries and vector databases.
namespace warpkin::core {
namespace {

using samples::Drawn;
using samples::MakeComparison;
using samples::MakeSeries;
using samples::Raw;
using samples::SearchOne;
using samples::Shape;
using samples::Spelled;
using samples::Spike;
using samples::WithJob;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(Search, RefusesWhatCannotBeCompared) {
  const Snapshot snapshot =
      samples::Add(Snapshot(Raw("0", "euclidean")), {MakeSeries("a", {{1, 2}})});
  const auto refusal = [&](const Values& values, size_t k, double limit) {
    const Query query{values.view()};
    const SearchOptions options{snapshot.settings().comparison, k, limit};
    return WithJob([&](Job& job) { return Search(snapshot, {&query, 1}, options, job); })
        .status()
        .ToString();
  };
  EXPECT_THAT(refusal({{1, 2, 3}}, 1, 1), HasSubstr("lengths of 3 and 2"));
  EXPECT_THAT(refusal({{1, 2, 3, 4}, 2}, 1, 1), HasSubstr("has 2 channels"));
  EXPECT_THAT(refusal({{1, 2}}, 0, 1), HasSubstr("k is 0"));
  EXPECT_THAT(refusal({{1, 2}}, 1, NAN), HasSubstr("max_distance"));
}

TEST(Search, UsesTheQuerysWindowNotTheStoredEnvelope) {
  const Snapshot snapshot = samples::Add(Snapshot(Raw("1")), {MakeSeries("s", Spike(6, 1, 3))});
  EXPECT_THAT(
      Spelled(
          SearchOne(snapshot, {Spike(6, 3, 3).view()}, {MakeComparison("dtw", "2"), 1, 0}).hits),
      ElementsAre("s=0"));
}

TEST(Search, AssumesNoTriangleInequality) {
  const Snapshot snapshot = samples::Add(
      Snapshot(Raw("1")), {MakeSeries("y", {{0, 0, 0, 1}}), MakeSeries("w", {{0, 0, 1, 1}})});
  EXPECT_THAT(
      Spelled(SearchOne(snapshot, {Values{{0, 0, 0, 0}}.view()}, {Raw("1").comparison, 9, 1}).hits),
      ElementsAre("y=1"));
}

TEST(Search, ReturnsWhatThereIs) {
  const Values query{{0}};
  const SearchOptions all{Raw("0").comparison, 2147483647};
  const Snapshot empty(Raw("0"));
  EXPECT_TRUE(SearchOne(empty, {query.view()}, all).hits.empty());
  const Snapshot two = samples::Add(empty, {MakeSeries("a:10", {{1}}), MakeSeries("a:2", {{1}})});
  EXPECT_THAT(Spelled(SearchOne(two, {query.view()}, all).hits), ElementsAre("a:2=1", "a:10=1"));
  EXPECT_THAT(Spelled(SearchOne(two, Query::Stored(*two.Find("a:2")), all).hits),
              ElementsAre("a:10=0"));
}

TEST(Search, BreaksTiesByIdInAnyInsertionOrder) {
  std::vector<SeriesPtr> series = {MakeSeries("c", {{1, 1}}), MakeSeries("b", {{-1, -1}}),
                                   MakeSeries("a", {{1, 1}})};
  std::ranges::sort(series);
  do {
    Snapshot snapshot(Raw("0", "manhattan"));
    for (const SeriesPtr& one : series) snapshot = samples::Add(snapshot, {one});
    EXPECT_THAT(
        Spelled(
            SearchOne(snapshot, {Values{{0, 0}}.view()}, {snapshot.settings().comparison, 2}).hits),
        ElementsAre("a=2", "b=2"));
  } while (std::ranges::next_permutation(series).found);
}

TEST(Search, FiltersInsideTheScan) {
  std::vector<SeriesPtr> series = {MakeSeries("p", {{5}}, "", {{"env", "prod"}}),
                                   MakeSeries("q", {{6}}, "", {{"env", "prod"}})};
  for (int i = 0; i < 100; ++i) {
    series.push_back(MakeSeries(std::to_string(i), {{0}}, "", {{"env", "dev"}}));
  }
  const Snapshot snapshot = samples::Add(Snapshot(Raw("0")), series);
  const Answer answer = SearchOne(snapshot, {Values{{0}}.view()},
                                  {.k = 2, .filter = {Filter::TagIn{"env", {"prod"}}}});
  EXPECT_THAT(Spelled(answer.hits), ElementsAre("p=5", "q=6"));
  EXPECT_EQ(answer.stats.candidates, 2);
}

TEST(Search, EqualsBruteForceWhereCodesAreTooCoarse) {
  for (const Shape shape : {Shape::kMixedMagnitudes, Shape::kNearDuplicates}) {
    const std::vector<SeriesPtr> series = Drawn(shape, 2000, 24);
    const Snapshot snapshot = samples::Add(Snapshot(Raw("2")), series);
    const SearchOptions options{Raw("2").comparison, 5};
    const Values far{std::vector(24, -1e15)};
    for (const Query& query : {Query::Stored(*series[3]), Query{far.view()}}) {
      EXPECT_EQ(Spelled(SearchOne(snapshot, query, options).hits),
                Spelled(reference::Search(snapshot.settings(), series, query, options)));
    }
  }
}

TEST(Search, PrunesMostAndAnswersAlikeOnAnyThreads) {
  const std::vector<SeriesPtr> series = Drawn(Shape::kWalk, 9000, 64);
  const Snapshot snapshot = samples::Add(Snapshot({}), series);
  const Query query = Query::Stored(*series[0]);
  const Answer whole = SearchOne(snapshot, query, {.k = 10, .pruning = Pruning::kNone});
  EXPECT_EQ(whole.stats.completed, 8999);
  EXPECT_EQ(whole.stats.cells_computed, 8999 * (64 * 9 - 4 * 5));
  EXPECT_EQ(whole.stats.cells_full, 8999 * 64 * 64);
  for (const int threads : {1, 2, 3}) {
    const Answer answer = SearchOne(snapshot, query, {.k = 10}, threads);
    EXPECT_EQ(Spelled(answer.hits), Spelled(whole.hits));
    EXPECT_EQ(Accounted(answer.stats), 8999);
    EXPECT_LT(answer.stats.cells_computed, whole.stats.cells_computed / 10);
    for (const uint64_t pruned : answer.stats.pruned) EXPECT_GT(pruned, 0);
  }
}

TEST(Search, SharesOneLargeSegmentOrSeveralOfUnevenSeriesAmongThreads) {
  for (const int longest : {16, 20}) {
    samples::Random random(3);
    std::vector<SeriesPtr> series(40'000);
    for (size_t i = 0; i < series.size(); ++i) {
      series[i] =
          MakeSeries(std::to_string(i), random.Draw(Shape::kWalk, random.Between(16, longest)));
    }
    const Snapshot snapshot = samples::Add(Snapshot({.lengths = Lengths::kNative}), series);
    ASSERT_EQ(snapshot.segments().size(), longest == 16 ? 1 : 8);
    const Query query = Query::Stored(*series[0]);
    const Answer whole = SearchOne(snapshot, query, {.k = 50, .pruning = Pruning::kNone}, 2);
    EXPECT_EQ(whole.stats.completed, 39'999);
    for (const int threads : {1, 2, 5}) {
      const Answer answer = SearchOne(snapshot, query, {.k = 50}, threads);
      EXPECT_EQ(Spelled(answer.hits), Spelled(whole.hits));
      EXPECT_EQ(Accounted(answer.stats), 39'999);
    }
  }
}

TEST(Search, PassesOverSeriesOfAnotherMagnitude) {
  std::vector<SeriesPtr> series = Drawn(Shape::kWalk, 1000, 32);
  Values high = series[0]->values;
  for (double& value : high.data) value += 1e6;
  series.push_back(MakeSeries("high", high));
  high.data[5] += 100;
  const Snapshot snapshot = samples::Add(Snapshot(Raw("2")), series);
  for (const char* measure : {"dtw", "manhattan", "erp"}) {
    Answer answer = SearchOne(snapshot, {high.view()}, {MakeComparison(measure, "2")});
    EXPECT_EQ(answer.hits[0].series->id, "high");
    EXPECT_EQ(answer.stats.PrunedAt(Stage::kBlock), 1000);
  }
}

TEST(Search, PrunesRawTracksWhoseChannelsLieFarApartOrDropOut) {
  samples::Random random(6);
  std::vector<SeriesPtr> series(2000);
  for (size_t i = 0; i < series.size(); ++i) {
    Values track = random.Draw(Shape::kWalk, 32, 2);
    for (size_t at = 0; at < 64; ++at) track.data[at] = (at < 32 ? 48 : 11) + 1e-4 * track.data[at];
    if (i % 100 == 99) track.data[5] = 0;
    series[i] = MakeSeries(std::to_string(i), track);
  }
  const Snapshot snapshot = samples::Add(Snapshot(Raw("2")), series);
  const Answer answer = SearchOne(snapshot, Query::Stored(*series[0]), {Raw("2").comparison});
  EXPECT_LT(answer.stats.pruned.back() + answer.stats.completed, 100);
}

TEST(Search, SettlesTiesAtZeroWithoutMeasuringThem) {
  std::vector<SeriesPtr> series(2000);
  for (size_t i = 0; i < series.size(); ++i) {
    series[i] = MakeSeries(std::to_string(i), Spike(40, 0, 0));
  }
  const Answer answer =
      SearchOne(samples::Add(Snapshot({}), series), {Spike(40, 0, 0).view()}, {.k = 2});
  EXPECT_THAT(Spelled(answer.hits), ElementsAre("0=0", "1=0"));
  EXPECT_LT(answer.stats.completed, series.size() / 4);
}

TEST(Search, WorkFollowsTheBand) {
  const std::vector<SeriesPtr> series = Drawn(Shape::kWalk, 2, 10'000);
  const Snapshot snapshot = samples::Add(Snapshot(Raw("2")), series);
  EXPECT_EQ(
      SearchOne(snapshot, Query::Stored(*series[0]), {Raw("2").comparison}).stats.cells_computed,
      10'000 * 5 - 6);
}

TEST(Search, HoldsManyShortSeriesInLinearMemory) {
  const std::vector<SeriesPtr> series = Drawn(Shape::kNoise, 70'000, 3);
  const Snapshot snapshot = samples::Add(Snapshot({}), series);
  EXPECT_LT(snapshot.MemoryBytes(), 70'000 * (16 * 3 + 300));
  EXPECT_EQ(SearchOne(snapshot, Query::Stored(*series[0]), {.k = 3}).hits.size(), 3);
}

}  // namespace
}  // namespace warpkin::core
