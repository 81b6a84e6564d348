#include "core/eval/recommend.h"

#include <vector>

#include "gtest/gtest.h"

namespace warpkin::core {
namespace {

// Over ten queries.
Evaluation Scored(int errors, double auc) {
  Evaluation evaluation{.mean_roc_auc = auc};
  for (int i = 0; i < 10; ++i) evaluation.leave_one_out.Add(Outcome::Decided(i < errors));
  return evaluation;
}

MeasureScores Alone(const char* measure, int errors, double auc) {
  return {.comparison = {Measure::Parse(measure).value()}, .alone = Scored(errors, auc)};
}

MeasureScores WithSnn(MeasureScores scores, int errors, double auc) {
  scores.s = 7;
  scores.snn = Scored(errors, auc);
  return scores;
}

TEST(Recommend, ClassifyingTakesTheCheapestOfTheSettingsThatErrLeast) {
  std::vector measures = {WithSnn(Alone("dtw", 2, 0.8), 2, 0.9), Alone("euclidean", 2, 0.6)};
  EXPECT_EQ(RecommendForClassifying(measures).comparison.measure.name(), "euclidean");

  measures[1].alone = Scored(3, 0.6);
  EXPECT_EQ(RecommendForClassifying(measures).s, 0);

  measures[0].snn = Scored(1, 0.9);
  const Recommendation under_snn = RecommendForClassifying(measures);
  EXPECT_EQ(under_snn.s, 7);
  EXPECT_EQ(under_snn.loo_error, 0.1);
}

TEST(Recommend, RankingTakesSnnOnlyWhereItIsBetter) {
  std::vector measures = {Alone("dtw", 0, 0.8), WithSnn(Alone("erp", 4, 0.9), 3, 0.9)};
  EXPECT_EQ(RecommendForRanking(measures).comparison.measure.name(), "erp");
  EXPECT_EQ(RecommendForRanking(measures).s, 0);

  measures[1].snn = Scored(3, 0.95);
  const Recommendation best = RecommendForRanking(measures);
  EXPECT_EQ(best.s, 7);
  EXPECT_EQ(best.mean_roc_auc, 0.95);
  EXPECT_EQ(best.loo_error, 0.3);
}

}  // namespace
}  // namespace warpkin::core
