#include "core/knn/search.h"

#include <atomic>
#include <cmath>

#include "core/pairwise/pairs.h"
#include "gmock/gmock.h"
#include "tests/core/every_target.h"
#include "tests/core/reference.h"
#include "tests/core/samples.h"

// Inputs of the kinds that break other DTW libraries and vector databases.
namespace warpkin::core {
namespace {

using samples::MakeComparison;
using samples::MakeSeries;
using samples::SearchOne;
using samples::Shape;
using samples::Spelled;
using samples::WithJob;
using testing::ElementsAre;
using testing::HasSubstr;

Settings Raw(const std::string& window, const std::string& measure = "dtw") {
  return {MakeComparison(measure, window), Normalize::kNone, Lengths::kNative};
}

Settings Z() { return {MakeComparison("dtw", "0")}; }

// Also checks that a search finds either series from the other with the distance as its limit.
double Between(const Settings& settings, const Values& a, const Values& b) {
  const double distance = WithJob([&](Job& job) {
                            return Distance(settings, settings.comparison, a.view(), b.view(), job);
                          }).value();
  for (const auto& [query, stored] : {std::pair(a, b), std::pair(b, a)}) {
    const Snapshot snapshot = samples::Add(Snapshot(settings), {MakeSeries("s", stored)});
    const Answer answer = SearchOne(snapshot, {query.view()}, {settings.comparison, 1, distance});
    EXPECT_THAT(answer.hits, ElementsAre(testing::Field(&Hit::distance, distance)));
  }
  return distance;
}

Values Spike(int length, int at, double height) {
  Values values{std::vector<double>(length)};
  values.data[at] = height;
  return values;
}

std::vector<SeriesPtr> Drawn(Shape shape, int count, int length) {
  samples::Random random(7);
  std::vector<SeriesPtr> series(count);
  for (int i = 0; i < count; ++i) {
    series[i] = MakeSeries(std::to_string(i), random.Draw(shape, length));
  }
  return series;
}

TEST(Distance, IsARootAndSurvivesAsALimit) {
  EXPECT_EQ(Between(Raw("0"), {{0, 0, 0}}, {{1, 2, 2}}), 3);
  EXPECT_EQ(Between(Raw("0"), {{0, 0, 0}}, {{1, 1, 1}}), std::sqrt(3));
  EXPECT_DOUBLE_EQ(Between(Raw("0"), {{0, 0, 0}}, {{0.1, 0.2, 0.5}}), std::sqrt(0.3));
  EXPECT_EQ(Between(Raw("0"), {{5}}, {{2}}), 3);
}

TEST(Distance, KeepsToTheBand) {
  for (const char* window : {"0", "1"}) {
    EXPECT_EQ(Between(Raw(window), Spike(6, 1, 3), Spike(6, 3, 3)), std::sqrt(18));
  }
  for (const char* window : {"2", "99"}) {
    EXPECT_EQ(Between(Raw(window), Spike(6, 1, 3), Spike(6, 3, 3)), 0);
  }
  EXPECT_EQ(Between(Raw("28%"), Spike(100, 10, 1), Spike(100, 39, 1)), std::sqrt(2));
  EXPECT_EQ(Between(Raw("29%"), Spike(100, 10, 1), Spike(100, 39, 1)), 0);
}

TEST(Distance, TakesAnyRadius) {
  std::vector<int> radii = {499, 500, 2147483647};
  for (int radius = 0; radius <= 20; ++radius) radii.push_back(radius);
  for (const int radius : radii) {
    EXPECT_EQ(
        Between(Raw(std::to_string(radius)), {std::vector(500, 0.0)}, {std::vector(500, 1.0)}),
        std::sqrt(500));
  }
}

TEST(Distance, NormalisesWithoutLoss) {
  EXPECT_DOUBLE_EQ(Between(Z(), {{1, 2, 3}}, {{3, 2, 1}}), std::sqrt(12));
  EXPECT_EQ(Between(Z(), {{7, 7, 7, 7}}, {{0, 0, 0, 0}}), 0);
  EXPECT_DOUBLE_EQ(Between(Z(), {{7, 7, 7, 7}}, {{1, 2, 3, 4}}), 2);
  EXPECT_EQ(Between(Z(), {{0.1, 0.1, 0.1}}, {{5, 5, 5}}), 0);
  EXPECT_EQ(Between(Z(), {{1e9 + 1, 1e9 + 3, 1e9 + 2, 1e9 + 5}}, {{1, 3, 2, 5}}), 0);
  for (const double unit : {1e-9, 1e-200, 5e-324, 1e99}) {
    EXPECT_NEAR(Between(Z(), {{unit, 3 * unit, 2 * unit, 5 * unit}}, {{1, 3, 2, 5}}), 0, 1e-14)
        << unit;
  }
}

TEST(Distance, SharesOnePathAmongChannelsAndTakesUnequalLengths) {
  EXPECT_EQ(Between(Raw("1"), {{0, 4, 1}}, {{0, 0, 0, 0, 4, 1}}), 0);
  EXPECT_EQ(Between(Raw("1"), {{0, 1, 0, 0, 0, 0, 1, 0}, 2}, {{0, 0, 1, 0, 0, 1, 0, 0}, 2}),
            std::sqrt(2));
}

TEST(Distance, LetsEditMeasuresSkipEndPoints) {
  EXPECT_EQ(Between(Raw("1", "lcss"), {{1, 2, 3, 4}}, {{9, 1, 2, 3}}), 0.25);
  EXPECT_EQ(Between(Raw("1", "edr"), {{1, 2, 3, 4}}, {{9, 1, 2, 3}}), 2);
  EXPECT_EQ(Between(Raw("1", "erp"), {{0, 5, 6}}, {{5, 6, 0}}), 0);
  EXPECT_EQ(Between(Raw("1", "manhattan"), {{0, 5, 6}}, {{5, 6, 0}}), 12);
}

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
    for (int i = 0; SeriesPtr & one : series) {
      one = MakeSeries(std::to_string(i++), random.Draw(Shape::kWalk, random.Between(16, longest)));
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
  for (int i = 0; SeriesPtr & one : series) {
    Values track = random.Draw(Shape::kWalk, 32, 2);
    for (size_t at = 0; at < 64; ++at) track.data[at] = (at < 32 ? 48 : 11) + 1e-4 * track.data[at];
    if (i % 100 == 99) track.data[5] = 0;
    one = MakeSeries(std::to_string(i++), track);
  }
  const Snapshot snapshot = samples::Add(Snapshot(Raw("2")), series);
  const Answer answer = SearchOne(snapshot, Query::Stored(*series[0]), {Raw("2").comparison});
  EXPECT_LT(answer.stats.pruned.back() + answer.stats.completed, 100);
}

TEST(Search, SettlesTiesAtZeroWithoutMeasuringThem) {
  std::vector<SeriesPtr> series(2000);
  for (int i = 0; SeriesPtr & one : series) one = MakeSeries(std::to_string(i++), Spike(40, 0, 0));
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

TEST(Search, StopsInsideALongDistance) {
  const std::vector<SeriesPtr> series = Drawn(Shape::kWalk, 2, 60'000);
  std::atomic<int> polls = 0;
  const Interruption soon = [&] {
    return ++polls > 3 ? absl::DeadlineExceededError("late") : absl::OkStatus();
  };
  const auto distance = WithJob(
      [&](Job& job) {
        return Distance(Z(), MakeComparison("dtw", "full"), series[0]->values.view(),
                        series[1]->values.view(), job);
      },
      1, soon);
  EXPECT_TRUE(absl::IsDeadlineExceeded(distance.status()));
}

}  // namespace
}  // namespace warpkin::core
