#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "tests/server/fixture.h"

namespace warpkin {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

using CompareMeasuresTest = ServerTest;

auto ScoresOf(const Evaluation& evaluation) {
  return std::tuple(evaluation.errors, evaluation.mean_roc_auc, evaluation.contrast,
                    evaluation.histogram.within, evaluation.trial.query_count);
}

// EDR and LCSS tie often, so their SNN scores are judged by a control graph.
TEST_F(CompareMeasuresTest, GivesWhatTheSingleCallsGive) {
  Store(Walks(80, 48), {.create = true});
  const Sample sample{.size = 60, .seed = 3};
  for (const std::optional<int> s : {std::optional<int>(), std::optional(9)}) {
    const MeasureComparison result =
        client().CompareMeasures("c", {.sample = sample, .s = s}).value();
    EXPECT_EQ(result.measures.size(), client().ListMeasures()->size());
    for (const MeasureScores& scores : result.measures) {
      const Comparison& comparison = scores.alone.settings.comparison;
      SCOPED_TRACE(comparison.measure);
      EXPECT_EQ(ScoresOf(scores.alone),
                ScoresOf(client().Evaluate("c", {comparison, std::nullopt, sample}).value()));
      const int best_s = client().SweepSnn("c", {comparison, std::nullopt, sample})->best_s;
      EXPECT_EQ(scores.sweep.value().best_s, best_s);
      const auto snn = client().Evaluate("c", {comparison, Snn{s.value_or(best_s)}, sample});
      ASSERT_EQ(scores.snn.has_value(), snn.ok());
      if (!snn.ok()) continue;
      EXPECT_EQ(ScoresOf(*scores.snn), ScoresOf(*snn));
    }
    EXPECT_EQ(result.tunings.at(0).settings, client().Tune("c", {.sample = sample})->settings);
  }
}

TEST_F(CompareMeasuresTest, SaysWhatItLeavesOutAndWhy) {
  Store(Walks(40, 32), Raw("2"));
  CompareOptions options{.measures = {"erp", "edr"}, .skip_tuning = true};
  const MeasureComparison without_epsilon = client().CompareMeasures("c", options).value();
  EXPECT_EQ(without_epsilon.for_ranking.comparison.measure, "erp");
  EXPECT_THAT(without_epsilon.tunings, IsEmpty());
  EXPECT_THAT(without_epsilon.omissions,
              ElementsAre(testing::FieldsAre("edr", "edr", HasSubstr("epsilon"), false)));

  options.parameters.epsilon = 1e9;
  EXPECT_THAT(client().CompareMeasures("c", options)->omissions,
              ElementsAre(testing::FieldsAre("edr", "edr", HasSubstr("cannot tell"), true)));
  options.measures = {"edr"};
  EXPECT_REFUSED(client().CompareMeasures("c", options), kFailedPrecondition, "cannot tell");
}

TEST_F(CompareMeasuresTest, LeavesOutLockStepMeasuresWhereLengthsDiffer) {
  std::vector<Series> series = Walks(20, 30);
  series[0].values.data.resize(7);
  Store(series, {.create = true, .settings = {.lengths = Lengths::kNative}});
  EXPECT_REFUSED(client().Evaluate("c", {{"euclidean"}}), kInvalidArgument, "length");
  const MeasureComparison result = client().CompareMeasures("c").value();
  EXPECT_EQ(result.measures.front().alone.settings.comparison.measure, "dtw");
  EXPECT_THAT(result.omissions.at(0),
              testing::FieldsAre("euclidean", "euclidean", HasSubstr("length"), false));
}

TEST_F(CompareMeasuresTest, RefusesBadRequests) {
  Store(Walks(10, 8));
  const auto compare = [&](const CompareOptions& options) {
    return client().CompareMeasures("c", options);
  };
  EXPECT_REFUSED(compare({.parameters = {"dtw"}}), kInvalidArgument, "no measure");
  EXPECT_REFUSED(compare({.measures = {"dtw", "DTW"}}), kInvalidArgument, "twice");
  EXPECT_REFUSED(compare({.measures = {"cosine"}}), kInvalidArgument, "cosine");
  EXPECT_REFUSED(compare({.s = 0}), kInvalidArgument, "at least 1");
  EXPECT_REFUSED(compare({.s = 11}), kInvalidArgument, "10");
}

}  // namespace
}  // namespace warpkin
