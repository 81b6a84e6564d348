
#include "core/eval/classify.h"
#include "core/eval/evaluate.h"
#include "gmock/gmock.h"
#include "tests/core/model.h"

namespace warpkin::core {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class EvaluationTest : public ModelTest {
 protected:
  absl::StatusOr<EvaluationPlan> Plan(const Sample& sample = {}) {
    return Try([&](Job& job) { return PlanEvaluation(snapshot_, comparison(), sample, job); });
  }
  GraphPtr Build(size_t s) {
    SearchStats stats;
    return Do([&](Job& job) { return Graph::Build(snapshot_, comparison(), s, {}, stats, job); });
  }
  std::vector<Vote> ClassifyZero(size_t k, const Filter& filter = {}) {
    const Values zero{{0}};
    const Query query{zero.view()};
    const SearchOptions options =
        AmongLabelled({.comparison = comparison(), .k = k, .filter = filter});
    const auto answers = Do([&](Job& job) { return Search(snapshot_, {&query, 1}, options, job); });
    return CountVotes(VotersOf(answers.at(0).hits), Weights::kUniform);
  }

  // The definitions, pair by pair: under SNN of size `s`, or under the primary distance if it is 0.
  Evaluation Expected(const EvaluationPlan& plan, size_t s, double bin_width) {
    const auto lists = Neighborhoods(std::max<size_t>(s, 1));
    Evaluation expected;
    for (const SeriesPtr& query : plan.queries) {
      std::vector<Hit> hits = Ranking(Query::Stored(*query));
      std::erase_if(hits, [](const Hit& hit) { return hit.series->label.empty(); });
      if (s > 0) {
        for (Hit& hit : hits) {
          hit.distance =
              static_cast<double>(s - Shared(lists.at(query.get()), lists.at(hit.series)));
        }
        StableSortBy(hits, [](const Hit& hit) { return hit.distance; });
      }
      const bool alone = s > 0 && hits[0].distance == static_cast<double>(s);
      expected.leave_one_out.Add(Outcome::Decided(alone || hits[0].series->label != query->label));
      for (const Hit& hit : hits) Count(hit, *query, bin_width, expected.histogram);
      hits.push_back({query.get(), 0});
      expected.mean_roc_auc += Auc(hits, query->label) / static_cast<double>(plan.queries.size());
    }
    return expected;
  }

  static void Count(const Hit& hit, const Series& query, double bin_width, Histogram& histogram) {
    const auto bin = static_cast<size_t>(hit.distance / bin_width);
    histogram.within.resize(std::max(histogram.within.size(), bin + 1));
    histogram.between.resize(histogram.within.size());
    auto& bins = hit.series->label == query.label ? histogram.within : histogram.between;
    ++bins[bin];
  }

  static double Auc(const std::vector<Hit>& hits, const std::string& label) {
    double credit = 0;
    double pairs = 0;
    for (const Hit& good : hits) {
      for (const Hit& bad : hits) {
        if (good.series->label != label || bad.series->label == label) continue;
        if (good.distance < bad.distance) credit += 1;
        if (good.distance == bad.distance) credit += 0.5;
        ++pairs;
      }
    }
    return credit / pairs;
  }

  static void ExpectSame(const Evaluation& found, const Evaluation& expected) {
    EXPECT_EQ(found.leave_one_out.errors(), expected.leave_one_out.errors());
    EXPECT_NEAR(found.mean_roc_auc, expected.mean_roc_auc, 1e-12);
    EXPECT_EQ(found.histogram.within, expected.histogram.within);
    EXPECT_EQ(found.histogram.between, expected.histogram.between);
  }
};

TEST_F(EvaluationTest, TheMajorityWinsAndATieGoesToTheNearest) {
  Add({MakeSeries("u", {0}), MakeSeries("z", {1}, "X"), MakeSeries("b", {2}, "Y"),
       MakeSeries("c", {3}, "Y")});
  EXPECT_EQ(ClassifyZero(1).at(0).label, "X");
  EXPECT_EQ(ClassifyZero(2).at(0).label, "X");
  EXPECT_THAT(ClassifyZero(3), ElementsAre(testing::FieldsAre("Y", 2, 2, 2.0 / 3),
                                           testing::FieldsAre("X", 1, 1, 1.0 / 3)));
  EXPECT_EQ(ClassifyZero(1, {Filter::LabelIn{{"Y"}}}).at(0).label, "Y");
  EXPECT_TRUE(ClassifyZero(1, {Filter::LabelIn{{"Z"}}}).empty());
}

TEST_F(EvaluationTest, RefusesCollectionsWithoutTwoClasses) {
  EXPECT_THAT(Plan().status().ToString(), HasSubstr("no series has a label"));
  Add({MakeSeries("a", {1})});
  Add({MakeSeries("b", {2}, "X"), MakeSeries("c", {3}, "X")});
  EXPECT_THAT(Plan().status().ToString(), HasSubstr("the only label is"));
}

TEST_F(EvaluationTest, RefusesTooMuchWorkAndNamesASample) {
  Reset({.comparison = {.window = Window::Full()}, .length = 100'000});
  AddRandom(100);
  const size_t labelled = Plan({.size = 1})->labelled.size();
  const size_t fitting = 1'000 / labelled;
  EXPECT_THAT(Plan().status().ToString(),
              HasSubstr("at most " + std::to_string(fitting) + " queries"));
  EXPECT_TRUE(Plan({.size = fitting}).ok());
}

TEST_F(EvaluationTest, ASampleFollowsItsSeed) {
  AddRandom(100);
  EXPECT_EQ(Plan({10, 1})->queries.size(), 10);
  EXPECT_EQ(Plan({10, 1})->queries, Plan({10, 1})->queries);
  EXPECT_NE(Plan({10, 1})->queries, Plan({10, 2})->queries);
  EXPECT_TRUE(Plan({10, 1})->sampled());
  EXPECT_FALSE(Plan({100, 1})->sampled());
}

TEST_F(EvaluationTest, IdenticalSeriesOfTwoClassesScoreChance) {
  Add({MakeSeries("a", {1}, "X"), MakeSeries("b", {1}, "Y")});
  const Evaluation found =
      Do([&](Job& job) { return Evaluate(snapshot_, comparison(), Plan().value(), {}, job); });
  EXPECT_EQ(found.leave_one_out.error_rate(), 1);
  EXPECT_EQ(found.mean_roc_auc, 0.5);
  EXPECT_THAT(found.histogram, testing::FieldsAre(1, ElementsAre(0), ElementsAre(2)));
}

TEST_F(EvaluationTest, ScoresEqualTheDefinitionsAmongTiesAndUnlabelledSeries) {
  for (const char* measure : {"dtw", "lcss"}) {
    Reset(Raw(measure));
    AddRandom(45);
    const GraphPtr graph = Build(12);
    for (const Sample& sample : {Sample{}, Sample{9, 3}}) {
      const EvaluationPlan plan = Plan(sample).value();
      size_t done = 0;
      const Progress progress = [&](size_t now, size_t) { done = now; };
      const Evaluation plain =
          Do([&](Job& job) { return Evaluate(snapshot_, comparison(), plan, progress, job); });
      ExpectSame(plain, Expected(plan, 0, plain.histogram.bin_width));
      EXPECT_GT(plain.histogram.within.size(), HistogramBuilder::kMaxBins / 2);
      EXPECT_EQ(done, plan.queries.size());

      const Sweep sweep =
          Do([&](Job& job) { return SweepNeighborhoodSize(*graph, 10, plan, {}, job); });
      ASSERT_EQ(sweep.curve.size(), 10);
      for (const size_t s : {1, 2, 5, 10}) {
        const Evaluation snn = Do([&](Job& job) { return SnnEvaluate(*graph, s, plan, {}, job); });
        ExpectSame(snn, Expected(plan, s, 1));
        EXPECT_THAT(sweep.curve[s - 1], testing::FieldsAre(s, snn.mean_roc_auc));
        EXPECT_GE(sweep.curve[sweep.BestS() - 1].mean_roc_auc, snn.mean_roc_auc);
      }
    }
  }
}

TEST_F(EvaluationTest, SnnClassificationMakesTheErrorsOfItsEvaluation) {
  AddRandom(80);
  const GraphPtr graph = Build(8);
  const EvaluationPlan plan = Plan().value();
  std::vector<Query> queries;
  for (const SeriesPtr& series : plan.queries) queries.push_back(Query::Stored(*series));
  const std::vector<Classification> results = Do([&](Job& job) {
    return SnnClassify(*graph, {8}, queries, {.comparison = comparison()}, Weights::kUniform, job);
  });
  size_t errors = 0;
  for (size_t i = 0; i < results.size(); ++i) {
    if (results[i].votes.empty() || results[i].votes[0].label != plan.queries[i]->label) ++errors;
  }
  EXPECT_EQ(errors, Expected(plan, 8, 1).leave_one_out.errors());
}

}  // namespace
}  // namespace warpkin::core
