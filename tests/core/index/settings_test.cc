#include "core/index/settings.h"

#include <cmath>

#include "gmock/gmock.h"

namespace warpkin::core {
namespace {

using testing::HasSubstr;

ComparisonChoice Choice(const char* measure) { return {.measure = *Measure::Parse(measure)}; }

ComparisonChoice Choice(const char* measure, const char* parameter, double value) {
  ComparisonChoice choice = Choice(measure);
  EXPECT_TRUE(choice.parameters.Set(parameter, value));
  return choice;
}

TEST(Resolve, FillsInEpsilonOnlyUnderZ) {
  EXPECT_EQ(Resolve({}, Choice("EDR"))->parameters.Get("epsilon"), 0.25);
  EXPECT_THAT(Resolve({.normalize = Normalize::kNone}, Choice("edr")).status().ToString(),
              HasSubstr("needs an epsilon"));
}

TEST(Resolve, RefusesParametersThatDoNotApply) {
  const auto refusal = [](const ComparisonChoice& choice) {
    return Resolve({}, choice).status().ToString();
  };
  EXPECT_THAT(refusal({*Measure::Parse("euclidean"), Window::Full()}),
              HasSubstr("takes no window"));
  EXPECT_THAT(refusal(Choice("dtw", "epsilon", 1)), HasSubstr("takes no epsilon"));
  EXPECT_THAT(refusal(Choice("lcss", "gap", 1)), HasSubstr("takes no gap"));
  EXPECT_THAT(refusal(Choice("lcss", "epsilon", -1)),
              HasSubstr("epsilon is -1; it must be from 0 to 1e100"));
  EXPECT_THAT(refusal(Choice("erp", "gap", NAN)),
              HasSubstr("gap is nan; it must be from -1e100 to 1e100"));
  EXPECT_THAT(Measure::Parse("cosine").status().ToString(), HasSubstr("dtw, euclidean"));
}

TEST(Resolve, KeepsAValueForTheMeasuresThatShareItsName) {
  Settings settings{.normalize = Normalize::kNone};
  settings.comparison = *Resolve(settings, Choice("edr", "epsilon", 3));
  settings.comparison = *Resolve(settings, Choice("dtw"));
  EXPECT_TRUE(Equivalent(settings.comparison, Comparison()));
  EXPECT_EQ(settings.comparison.ValueOf(ParameterRole::kTolerance), 0);

  const Comparison lcss = *Resolve(settings, Choice("lcss"));
  EXPECT_EQ(lcss.ValueOf(ParameterRole::kTolerance), 3);
  EXPECT_FALSE(Equivalent(lcss, *Resolve(settings, Choice("lcss", "epsilon", 2))));
}

}  // namespace
}  // namespace warpkin::core
