#include <string>
#include <utility>
#include <vector>

#include "tests/server/fixture.h"

namespace warpkin {
namespace {

using testing::IsEmpty;

// Walks of 20 to 29 points.
std::vector<Series> Uneven() {
  std::vector<Series> series = Walks(40, 29);
  for (size_t i = 0; i < series.size(); ++i) series[i].values.data.resize(20 + i % 10);
  return series;
}

class UpdateTest : public ServerTest {
 protected:
  // The neighbours of a stored and of an outside query, alone and under SNN.
  std::vector<std::pair<std::string, double>> Answers(const std::string& collection) {
    std::vector<std::pair<std::string, double>> found;
    for (const Query& query : {Query{.id = "3"}, Of(Walk(24, 99))}) {
      for (const SearchOptions& options : {SearchOptions{.k = 9}, {.k = 9, .snn = Snn{7}}}) {
        const auto answer = client().Search(collection, query, options).value();
        for (const auto& neighbor : answer.neighbors) {
          found.emplace_back(neighbor.id, neighbor.distance);
        }
      }
    }
    return found;
  }

  absl::StatusOr<Settings> Update(const Settings& change) {
    const absl::StatusOr<Collection> collection = client().UpdateSettings("c", change);
    if (!collection.ok()) return collection.status();
    return collection->settings;
  }
};

TEST_F(UpdateTest, AnswersAsANewImportWouldAndSurvivesARestart) {
  Store(Uneven(), {.create = true});
  for (const Settings& change : std::vector<Settings>{{.normalize = Normalize::kNone},
                                                      {.length = 12},
                                                      {.lengths = Lengths::kNative},
                                                      {{.window = "3"}, Normalize::kCenter},
                                                      {.lengths = Lengths::kResample}}) {
    const auto before = Answers("c");
    const Settings settings = Update(change).value();
    SCOPED_TRACE(settings.description);
    EXPECT_THAT(client().GetCollection("c")->graphs, IsEmpty());
    ASSERT_OK(client().Write("new", Uneven(), {.create = true, .settings = settings}));
    EXPECT_NE(Answers("c"), before);
    EXPECT_EQ(Answers("c"), Answers("new"));
    Restart();
    EXPECT_EQ(client().GetCollection("c")->settings, settings);
    EXPECT_EQ(Answers("c"), Answers("new"));
    ASSERT_OK(client().DropCollection("new"));
  }
  EXPECT_EQ(client().GetCollection("c")->settings.length, 29);
}

TEST_F(UpdateTest, AnEmptyCollectionLeavesItsLengthToTheFirstWrite) {
  ASSERT_OK(client().CreateCollection("c", {.lengths = Lengths::kNative}));
  EXPECT_EQ(Update({.lengths = Lengths::kResample})->length, 0);
  EXPECT_EQ(client().Write("c", Uneven())->collection.settings.length, 29);
}

TEST_F(UpdateTest, AnEpsilonDoesNotOutliveItsUnits) {
  Store(Uneven(), {.create = true, .settings = {{"edr"}}});
  EXPECT_REFUSED(Update({.normalize = Normalize::kNone}), kInvalidArgument, "needs an epsilon");
  EXPECT_REFUSED(client().Write("c", Uneven(), Raw("5%")), kFailedPrecondition, "normalize z");
  ASSERT_OK(Update({{.epsilon = 40}, Normalize::kNone}));
  EXPECT_EQ(Update({.normalize = Normalize::kCenter})->comparison.epsilon, 40);
  EXPECT_EQ(Update({.normalize = Normalize::kZ})->comparison.epsilon, 0.25);

  ASSERT_OK(Update({{"dtw"}, Normalize::kNone}));
  EXPECT_REFUSED(client().Search("c", {.id = "3"}, {.comparison = {"lcss"}}), kInvalidArgument,
                 "needs an epsilon");
}

TEST_F(UpdateTest, ARefusalChangesNothing) {
  config.memory_budget = size_t{8} << 20;
  Restart();
  Store(Uneven(), {.create = true, .settings = {{"euclidean"}}});
  const Settings before = client().GetCollection("c")->settings;
  EXPECT_REFUSED(Update({.lengths = Lengths::kNative}), kInvalidArgument, "20 and 29");
  EXPECT_REFUSED(Update({.lengths = Lengths::kNative, .length = 5}), kInvalidArgument, "never");
  EXPECT_REFUSED(Update({.length = -1}), kInvalidArgument, "length is -1");
  EXPECT_REFUSED(Update({.length = 100'000}), kResourceExhausted, "budget");
  EXPECT_REFUSED(Update({.channels = 2}), kInvalidArgument, "channels");
  EXPECT_EQ(client().GetCollection("c")->settings, before);
  EXPECT_OK(Update({.comparison = {"dtw"}, .lengths = Lengths::kNative}));
}

TEST_F(UpdateTest, RecordingsTakeANormalisationAndNoLengths) {
  ASSERT_OK(client().Append("c", {.id = "a", .values = {{5, 6, 0, 3}}}, Raw()));
  const auto best_start = [&] {
    return client().Find("c", Pattern{.values = {{0, 1}}}).value().matches.at(0).start;
  };
  EXPECT_EQ(best_start(), 2);
  ASSERT_OK(Update({.normalize = Normalize::kCenter, .retention = Retention{.points = 9}}));
  EXPECT_EQ(best_start(), 0);
  EXPECT_REFUSED(Update({.lengths = Lengths::kNative}), kInvalidArgument, "never resampled");
}

}  // namespace
}  // namespace warpkin
