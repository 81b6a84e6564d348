#include "core/pairwise/pairs.h"

#include <atomic>
#include <cmath>

#include "core/pairwise/square_matrix.h"
#include "gmock/gmock.h"
#include "tests/core/every_target.h"
#include "tests/core/reference.h"
#include "tests/core/world.h"

namespace warpkin::core {
namespace {

using samples::Drawn;
using samples::MakeComparison;
using samples::MakeSeries;
using samples::Raw;
using samples::SearchOne;
using samples::Shape;
using samples::Spike;
using samples::WithJob;
using testing::ElementsAre;

Settings Z() { return {MakeComparison("dtw", "0")}; }

// Also checks that a search finds either series from the other with the distance as its threshold.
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

TEST(Distance, IsARootAndSurvivesAsAThreshold) {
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

TEST(Distance, ChargesThePenaltyForEachStepInOneSeries) {
  EXPECT_EQ(Between(Raw("full", "adtw"), Spike(6, 1, 3), Spike(6, 3, 3)), 2);
  // A split costs only the penalty where it repeats a value.
  EXPECT_EQ(Between(Raw("full", "msm"), {{1, 5}}, {{1, 1, 5}}), 1);
  EXPECT_EQ(Between(Raw("full", "msm"), {{1}}, {{1, 8}}), 1 + 7);
  // The first points pair, so that the zeros before them cost nothing.
  EXPECT_DOUBLE_EQ(Between(Raw("full", "twe"), {{4}}, {{6, 9}}), 2 + 3 + 1.001);
  EXPECT_EQ(Between(Raw("0", "twe"), {{4, 4}}, {{6, 9}}), 2 + 2 + 5);
}

TEST(Distance, StopsInsideALongOne) {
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

TEST(Distance, EqualsThePlainRecurrenceEitherWayRound) {
  ForEveryTarget(60, [](uint64_t seed) {
    World world(seed);
    world.settings.length = world.length;
    const Comparison& comparison = world.settings.comparison;
    std::vector<Values> values(world.random.Between(1, 11));
    std::vector<ValuesView> views;
    for (Values& one : values) {
      one = world.Draw();
      views.push_back(one.view());
    }
    const auto columns = samples::WithJob([&](Job& job) {
                           return DistanceColumns::Create(world.settings, comparison, views, job);
                         }).value();
    const auto matrix = WithJob([&](Job& job) { return columns.Matrix(views, job); }).value();
    for (size_t i = 0; i < matrix.size(); ++i) {
      ASSERT_EQ(matrix[i], reference::Distance(world.settings, comparison, views[i / views.size()],
                                               views[i % views.size()]));
    }
    SquareMatrix square(columns, views);
    ASSERT_EQ(WithJob([&](Job& job) { return square.Rows(0, views.size(), job); }, 2).value(),
              matrix);
  });
}

}  // namespace
}  // namespace warpkin::core
