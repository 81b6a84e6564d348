#include <cmath>

#include "tests/server/fixture.h"

namespace warpkin {
namespace {

using testing::DoubleEq;
using testing::ElementsAre;
using testing::IsEmpty;

class SearchTest : public ServerTest {
 protected:
  std::vector<std::string> Nearest(const Query& query, const SearchOptions& options = {}) {
    return IdsOf(client().Search("c", query, options).value().neighbors);
  }

  void StoreLine() {
    Store({Make("a", {0}, "L"), Make("b", {1}, "L"), Make("c", {3}, "L"), Make("d", {10}, "R"),
           Make("e", {12}, "R")});
  }

  std::vector<std::vector<double>> Matrix(const MatrixOptions& options) {
    std::vector<std::vector<double>> rows;
    EXPECT_OK(client().DistanceMatrix("c", options, SinkInto(headers), SinkInto(rows)));
    return rows;
  }

  std::vector<MatrixHeader> headers;
};

uint64_t Counted(const Report& report) {
  uint64_t counted = report.completed;
  for (const Report::Stage& stage : report.stages) counted += stage.pruned;
  return counted;
}

TEST_F(SearchTest, HandlesDegenerateSizes) {
  ASSERT_OK(client().CreateCollection("c", Raw().settings));
  EXPECT_THAT(Nearest(Of({1})), IsEmpty());
  Store({Make("a", {5}), Make("b", {2})});
  EXPECT_EQ(client().Distance("c", {"a"}, {"b"})->distance, 3);
  EXPECT_THAT(Nearest(Of({1}), {.k = 2'147'483'647}), ElementsAre("b", "a"));
  EXPECT_THAT(Nearest({"a"}, {.k = 2}), ElementsAre("b"));
  EXPECT_THAT(Nearest(Of({5}), {.max_distance = 0}), ElementsAre("a"));
  EXPECT_THAT(Nearest(Of({5}), {.max_distance = 3}), ElementsAre("a", "b"));
  EXPECT_REFUSED(client().Search("c", Of({})), kInvalidArgument, "query");
  EXPECT_REFUSED(client().Search("c", Of({1}), {.k = 0}), kInvalidArgument, "k must");
  EXPECT_REFUSED(client().Search("c", Of({1}), {.max_distance = -1}), kInvalidArgument, "distance");
  EXPECT_REFUSED(client().Search("c", {"x"}), kNotFound, "\"x\"");
  EXPECT_REFUSED(client().Search("c", {"a", {{1}}}), kInvalidArgument, "both");
  EXPECT_REFUSED(client().Search("x", Of({1})), kNotFound, "\"x\"");
}

TEST_F(SearchTest, AQueryOverridesTheWindowAndTheReplyEchoesIt) {
  Store({Make("a", {0, 3, 0, 0, 0, 0})}, Raw("1"));
  const Query shifted = Of({0, 0, 0, 3, 0, 0});
  EXPECT_THAT(Nearest(shifted, {.max_distance = 0}), IsEmpty());
  EXPECT_THAT(Nearest(shifted, {.max_distance = 0, .comparison = {.window = "2"}}),
              ElementsAre("a"));
  const Answer answer = client().Search("c", Of({1, 2}), {.comparison = {"erp"}}).value();
  EXPECT_TRUE(answer.resampled);
  EXPECT_EQ(answer.settings,
            (Settings{{"erp", "1", std::nullopt, 0}, Normalize::kNone, Lengths::kResample, 6, 1}));
}

TEST_F(SearchTest, FiltersBeforeTakingTheBest) {
  std::vector<Series> series = {Make("p", {5, 5}, "", {{"env", "prod"}}),
                                Make("q", {6, 6}, "", {{"env", "prod"}})};
  for (int i = 0; i < 100; ++i)
    series.push_back(Make(std::to_string(i), {0, 0}, "", {{"env", "dev"}}));
  Store(series);
  EXPECT_THAT(Nearest(Of({0, 0}), {.k = 2, .filter = {Filter::TagIn{"env", {"prod"}}}}),
              ElementsAre("p", "q"));
}

TEST_F(SearchTest, ABatchEqualsSingleSearchesUnderEveryPruning) {
  Store(Walks(100, 64), {.create = true});
  std::vector<Query> queries;
  for (int i = 0; i < 600; ++i)
    queries.push_back(i % 7 == 0 ? Query{"5"} : Of(Walk(64, 1'000 + i)));
  for (const Pruning pruning : {Pruning::kCascade, Pruning::kKeoghOnly, Pruning::kNone}) {
    std::vector<Answer> answers;
    ASSERT_OK(client().SearchBatch("c", SourceOf(queries), {.k = 3, .pruning = pruning},
                                   SinkInto(answers)));
    ASSERT_EQ(answers.size(), queries.size());
    for (size_t i = 0; i < queries.size(); i += 25) {
      const Answer single = client().Search("c", queries[i], {.k = 3}).value();
      EXPECT_EQ(answers[i].query, i);
      EXPECT_EQ(IdsOf(answers[i].neighbors), IdsOf(single.neighbors));
      EXPECT_EQ(answers[i].neighbors[2].distance, single.neighbors[2].distance);
      EXPECT_EQ(answers[i].neighbors[2].label, single.neighbors[2].label);
      EXPECT_EQ(Counted(answers[i].report), single.report.candidates);
    }
    EXPECT_EQ(answers[1].report.completed == 100, pruning == Pruning::kNone);
  }
  const Collection collection = client().GetCollection("c").value();
  EXPECT_EQ(collection.query_count, 3 * (600 + 24));
  EXPECT_EQ(Counted(collection.totals), collection.totals.candidates);
}

TEST_F(SearchTest, AnAnswerMayBeLargerThanAnyMessage) {
  std::vector<Series> series;
  for (int i = 0; i < 10'000; ++i) {
    series.push_back(
        Make(std::to_string(i) + std::string(250, '.'), {i * 1.0}, std::string(250, 'l')));
  }
  Store(series);
  std::vector<Answer> answers;
  ASSERT_OK(client().SearchBatch("c", SourceOf<Query>({Of({-9}), Of({-1e6}), Of({0})}),
                                 {.max_distance = 1e5}, SinkInto(answers)));
  ASSERT_EQ(answers.size(), 3);
  EXPECT_TRUE(IdsOf(answers[0].neighbors) == IdsOf(series));
  EXPECT_THAT(answers[1].neighbors, IsEmpty());
  EXPECT_EQ(answers[2].neighbors.back().distance, 9'999);
  EXPECT_EQ(Nearest(Of({0}), {.k = 10'000}).size(), 10'000);
}

TEST_F(SearchTest, ABatchEndsAtTheFirstError) {
  Store(Walks(10, 64));
  std::vector<Query> queries(1'000, Of(Walk(64, 0)));
  queries[700].values.data[3] = NAN;
  std::vector<Answer> answers;
  EXPECT_REFUSED(client().SearchBatch("c", SourceOf(queries), {}, SinkInto(answers)),
                 kInvalidArgument, "query 700");

  const Source<Query> endless = [] { return Query{"1"}; };
  EXPECT_REFUSED(
      client().SearchBatch("c", endless, {}, [](auto&) { return absl::AbortedError("enough"); }),
      kAborted, "enough");
  EXPECT_REFUSED(client().SearchBatch("x", endless, {}, SinkInto(answers)), kNotFound, "\"x\"");
  EXPECT_REFUSED(client().SearchBatch("x", SourceOf<Query>({}), {}, SinkInto(answers)), kNotFound,
                 "\"x\"");
  EXPECT_REFUSED(client().SearchBatch("\xff", endless, {}, SinkInto(answers)), kInvalidArgument,
                 "UTF-8");

  answers.clear();
  int given = 0;
  const Source<Query> failing = [&]() -> absl::StatusOr<std::optional<Query>> {
    if (++given > 3) return absl::DataLossError("truncated");
    return Query{"1"};
  };
  EXPECT_REFUSED(client().SearchBatch("c", failing, {}, SinkInto(answers)), kDataLoss, "truncated");
  EXPECT_EQ(answers.size(), 3);
}

TEST_F(SearchTest, PathsAndPreparedValuesExplainTheDistance) {
  Store(Walks(3, 50), {.create = true});
  const Query query = Of(Walk(31, 99));
  const Neighbor best = client().Search("c", query, {.paths = true})->neighbors.at(0);
  const Prepared a = client().Prepare("c", query).value();
  const Prepared b = client().Prepare("c", {best.id}).value();
  EXPECT_EQ(a.radius, 3);
  double sum = 0;
  for (const auto [i, j] : best.path) sum += std::pow(a.values.data.at(i) - b.values.data.at(j), 2);
  EXPECT_NEAR(std::sqrt(sum), best.distance, 1e-12);
  const PairDistance pair = client().Distance("c", query, {best.id}, {.path = true}).value();
  EXPECT_EQ(pair.path, best.path);
  EXPECT_TRUE(pair.resampled);
}

TEST_F(SearchTest, SharedNeighboursFollowWrites) {
  StoreLine();
  const DistanceOptions options{.snn = Snn{2, SnnKind::kLn}, .shared_ids = true};
  EXPECT_THAT(client().Distance("c", {"a"}, {"b"}, options)->shared_ids, ElementsAre("a", "b"));
  const PairDistance apart = client().Distance("c", {"a"}, {"d"}, options).value();
  EXPECT_EQ(apart.distance, INFINITY);
  EXPECT_EQ(apart.primary_distance, 10);
  EXPECT_EQ(apart.snn, options.snn);

  EXPECT_EQ(client().BuildGraph("c", 3)->graph.s, 3);
  EXPECT_THAT(Nearest({"a"}, {.k = 9, .snn = Snn{2}}), ElementsAre("b", "c"));
  Store({Make("f", {0.4})});
  const Neighbor second =
      client().Search("c", {"a"}, {.max_distance = 1, .snn = Snn{2}})->neighbors.at(1);
  EXPECT_EQ(std::tuple(second.id, second.shared, second.distance, second.primary_distance),
            std::tuple("b", 1, 0.5, 1.0));
  EXPECT_EQ(client().GetCollection("c")->graphs.size(), 1);
  EXPECT_REFUSED(client().Search("c", {"a"}, {.snn = Snn{7}}), kInvalidArgument, "7");
  EXPECT_REFUSED(client().BuildGraph("c", -1), kInvalidArgument, "s must");
}

TEST_F(SearchTest, GivesBlocksOfTheDistanceMatrix) {
  StoreLine();
  EXPECT_THAT(Matrix({.rows = {{"b"}, Of({4})}, .filter = {Filter::LabelIn{{"R"}}}}),
              ElementsAre(ElementsAre(9, 11), ElementsAre(6, 8)));
  EXPECT_THAT(headers.at(0).row_ids, ElementsAre("b", ""));
  EXPECT_THAT(headers.at(0).column_ids, ElementsAre("d", "e"));
  EXPECT_THAT(Matrix({.rows = {{"a"}}, .columns = {{"c"}}, .snn = Snn{2}}),
              ElementsAre(ElementsAre(0.5)));
  EXPECT_THAT(Matrix({.snn = Snn{2}}).at(0), ElementsAre(0, 0, 0.5, 1, 1));
  EXPECT_THAT(Matrix({.filter = {Filter::Any{}}}), IsEmpty());
  EXPECT_EQ(headers.size(), 4);
}

TEST_F(SearchTest, ALargeMatrixComesInWholeRows) {
  config.memory_budget = 64 << 20;  // So that it takes several blocks.
  Restart();
  Store(Walks(777, 4));
  const auto rows = Matrix({});
  ASSERT_EQ(rows.size(), 777);
  EXPECT_EQ(rows[700].at(13), client().Distance("c", {"700"}, {"13"})->distance);
}

TEST_F(SearchTest, ClassifiesWithTheGivenK) {
  Store({Make("a", {1}, "X"), Make("b", {2}, "Y"), Make("c", {3}, "Y")});
  std::vector<Classification> results;
  const auto classify = [&](const ClassifyOptions& options) {
    return client().Classify("c", SourceOf<Query>({Of({0}), Of({9})}), options, SinkInto(results));
  };
  ASSERT_OK(classify({.k = 1}));
  ASSERT_OK(classify({.k = 3}));
  ASSERT_OK(classify({.snn = Snn{1}}));
  ASSERT_EQ(results.size(), 6);
  EXPECT_EQ(results[0].label, "X");
  EXPECT_EQ(results[2].label, "Y");
  EXPECT_EQ(results[4].label, "X");
  EXPECT_EQ(results[3].query, 1);
  const Vote& loser = results[3].votes.at(1);
  EXPECT_EQ(std::tuple(loser.label, loser.count, loser.nearest_distance), std::tuple("X", 1, 8.0));
  EXPECT_REFUSED(classify({.k = 10'001}), kInvalidArgument, "10000");
}

TEST_F(SearchTest, EvaluatesAndSweeps) {
  StoreLine();
  const Evaluation all = client().Evaluate("c").value();
  EXPECT_EQ(all.loo_error, 0);
  EXPECT_EQ(all.mean_roc_auc, 1);
  EXPECT_EQ(all.trial.class_count, 2);
  EXPECT_FALSE(all.histogram.between.empty());
  const Evaluation sampled = client().Evaluate("c", {.snn = Snn{2}, .sample = {2, 7}}).value();
  EXPECT_EQ(std::tuple(sampled.trial.query_count, sampled.trial.sampled, sampled.trial.seed),
            std::tuple(2, true, 7));
  const Sweep sweep = client().SweepSnn("c").value();
  ASSERT_EQ(sweep.curve.size(), 5);
  EXPECT_EQ(sweep.best_s, 2);
  EXPECT_THAT(sweep.curve[3].mean_roc_auc,
              DoubleEq(client().Evaluate("c", {.snn = Snn{4}})->mean_roc_auc));
  ASSERT_OK(client().Delete("c", {"d", "e"}));
  EXPECT_REFUSED(client().Evaluate("c"), kFailedPrecondition, "class");
}

TEST_F(SearchTest, TuningAppliesTheBestWindowDurably) {
  Store({Make("a", {0, 3, 0, 0, 0}, "high"), Make("b", {0, 0, 0, 3, 0}, "high"),
         Make("c", {0, 1, 0, 0, 0}, "low"), Make("d", {0, 0, 0, 1, 0}, "low")});
  const Tuning tuning = client().Tune("c").value();
  EXPECT_EQ(tuning.best_window_percent, 21);  // The least that gives a radius of 2.
  EXPECT_EQ(tuning.curve.at(20).errors, 2);
  EXPECT_EQ(client().GetCollection("c")->settings.comparison.window, "0");
  EXPECT_TRUE(client().Tune("c", {.apply = true})->applied);
  Restart();
  EXPECT_EQ(client().GetCollection("c")->settings.comparison.window, "21%");
  EXPECT_REFUSED(client().Tune("c", {{.window = "3"}}), kInvalidArgument, "window");
}

}  // namespace
}  // namespace warpkin
