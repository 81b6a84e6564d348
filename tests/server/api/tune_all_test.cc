#include <string>
#include <vector>

#include "tests/server/fixture.h"

namespace warpkin {
namespace {

using testing::IsEmpty;

class TuneAllTest : public ServerTest {
 protected:
  // Only their levels tell the classes apart.
  static std::vector<Series> Levels() {
    std::vector<Series> series = Walks(20, 12);
    for (Series& one : series) {
      for (double& value : one.values.data) value += one.label == "odd" ? 100 : 0;
    }
    return series;
  }
};

TEST_F(TuneAllTest, AppliesTheFirstCandidateOnlyWhenTold) {
  Store(Levels(), {.create = true, .settings = {{"edr"}}});
  const Settings before = client().GetCollection("c")->settings;
  const Tuning looked = client().Tune("c", {.all = true}).value();
  EXPECT_EQ(client().GetCollection("c")->settings, before);

  const Tuning applied = client().Tune("c", {.apply = true, .all = true}).value();
  const Candidate& best = applied.candidates.at(0);
  EXPECT_EQ(applied.settings, looked.settings);
  EXPECT_EQ(applied.settings, client().GetCollection("c")->settings);
  EXPECT_EQ(applied.settings.comparison, best.comparison);
  EXPECT_EQ(applied.settings.normalize, Normalize::kNone);
  EXPECT_EQ(best.errors, 0);
  EXPECT_EQ(client().Evaluate("c")->errors, 0);
}

TEST_F(TuneAllTest, HoldsWhatIsGivenFixed) {
  Store(Levels(), {.create = true});
  const TuneOptions options{
      {.measure = "erp", .gap = 2}, {.size = 15}, false, true, Normalize::kCenter};
  const Tuning tuning = client().Tune("c", options).value();
  for (const Candidate& candidate : tuning.candidates) {
    EXPECT_EQ(candidate.comparison.measure, "erp");
    EXPECT_EQ(candidate.comparison.gap, 2);
    EXPECT_EQ(candidate.normalize, Normalize::kCenter);
    EXPECT_EQ(candidate.query_count, 15);
  }
  EXPECT_EQ(tuning.settings.comparison.window,
            tuning.best_window_percent == 100 ? "full"
                                              : std::to_string(tuning.best_window_percent) + "%");
  for (const Candidate& candidate : tuning.candidates) {
    const std::string& window = candidate.comparison.window;
    EXPECT_EQ(tuning.curve.at(window == "full" ? 100 : std::stoi(window)).errors, candidate.errors);
  }

  const Tuning narrow = client().Tune("c", {.comparison = {"dtw", "3"}, .all = true}).value();
  EXPECT_EQ(narrow.settings.comparison.window, "3");
  EXPECT_THAT(narrow.curve, IsEmpty());
}

TEST_F(TuneAllTest, LeavesOutLockStepMeasuresWhereLengthsDiffer) {
  std::vector<Series> series = Levels();
  series[0].values.data.resize(7);
  Store(series, {.create = true, .settings = {.lengths = Lengths::kNative}});
  const Tuning tuning = client().Tune("c", {.all = true, .normalize = Normalize::kZ}).value();
  for (const Candidate& candidate : tuning.candidates) EXPECT_NE(candidate.comparison.window, "");
  EXPECT_REFUSED(client().Tune("c", {.comparison = {"euclidean"}, .all = true}), kInvalidArgument,
                 "7 and 12");
}

TEST_F(TuneAllTest, RefusesBadRequestsAndStopsWhenItsCallerDoes) {
  Store(Walks(200, 3'000), {.create = true});
  EXPECT_REFUSED(client().Tune("c", {.normalize = Normalize::kZ}), kInvalidArgument, "`all`");
  EXPECT_REFUSED(client().Tune("c", {.comparison = {.measure = "dtw", .gap = 1}, .all = true}),
                 kInvalidArgument, "takes no gap");
  EXPECT_REFUSED(client().Tune("c", {.comparison = {.epsilon = -1}, .all = true}), kInvalidArgument,
                 "epsilon is -1");
  const Settings before = client().GetCollection("c")->settings;
  const auto leave = [](const Progress& progress) { return absl::CancelledError(progress.phase); };
  EXPECT_REFUSED(client().Tune("c", {.apply = true, .all = true}, leave), kCancelled, "choose");
  EXPECT_EQ(client().GetCollection("c")->settings, before);
}

TEST_F(TuneAllTest, AComparisonOfMeasuresRecommendsWhatQueriesCanUse) {
  Store(Levels(), {.create = true});
  const MeasureComparison result =
      client().CompareMeasures("c", {.measures = {"dtw", "erp"}}).value();
  EXPECT_EQ(result.candidates.at(0).normalize, Normalize::kNone);
  EXPECT_GT(result.for_classifying.loo_error, 0);
  EXPECT_EQ(client().Evaluate("c", {result.for_classifying.comparison})->loo_error,
            result.for_classifying.loo_error);
}

}  // namespace
}  // namespace warpkin
