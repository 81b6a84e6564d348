#include "core/index/settings.h"

#include <cmath>

#include "core/series/validate.h"
#include "gmock/gmock.h"

namespace warpkin::core {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Window, RoundsPercentagesUpInDecimal) {
  for (int percent = 0; percent <= 100; ++percent) {
    EXPECT_EQ(Window::Parse(std::to_string(percent) + "%")->RadiusFor(100), percent);
  }
  EXPECT_EQ(Window::Parse("5%")->RadiusFor(256), 13);
  EXPECT_EQ(Window::Parse("0.7%")->RadiusFor(1000), 7);
  EXPECT_EQ(Window::Parse("99999999999999999999")->RadiusFor(50), 50);
  EXPECT_EQ(Window::Parse(" FULL ")->RadiusFor(50), 50);
}

TEST(Window, ReadsBackItsOwnSpelling) {
  for (const char* text : {"0", "12", "0%", "10%", "2.5%", "full"})
    EXPECT_EQ(Window::Parse(text)->ToString(), text);
}

TEST(Window, RefusesTheRestWithAHint) {
  EXPECT_THAT(Window::Parse("0.1").status().ToString(), HasSubstr("write 10%"));
  EXPECT_THAT(Window::Parse("1.0").status().ToString(), HasSubstr("write 100%"));
  for (const char* text : {"", "%", "-1", "101%", "1e1", "5%%", "wide", "1.2.3%"}) {
    EXPECT_TRUE(absl::IsInvalidArgument(Window::Parse(text).status())) << text;
  }
}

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

TEST(Registry, EachMeasureDeclaresWhatItsCostsRead) {
  for (const Measure measure : Measure::All()) {
    SCOPED_TRACE(measure.name());
    const MeasureTraits& traits = measure.traits();
    EXPECT_FALSE(traits.description.empty());
    EXPECT_EQ(measure.FindParameter(ParameterRole::kTolerance) != nullptr,
              traits.pair == PairCost::kMismatch);
    EXPECT_EQ(measure.FindParameter(ParameterRole::kGapValue) != nullptr,
              traits.row_skip == SkipCost::kToGap);
    for (const Parameter& parameter : measure.parameters()) {
      EXPECT_FALSE(parameter.description.empty());
      EXPECT_TRUE(parameter.role == ParameterRole::kGapValue || parameter.min >= 0);
    }
    EXPECT_TRUE(Resolve({}, {measure}).ok());
  }
  EXPECT_FALSE(ParameterValues().Set("unknown", 1));
}

TEST(Prepare, ResamplesLinearlyAndKeepsTheEnds) {
  EXPECT_THAT(Prepare(Values{{0, 4, 0}}.view(), 5, Normalize::kNone).data,
              ElementsAre(0, 2, 4, 2, 0));
  EXPECT_THAT(Prepare(Values{{0.1, 9, 9, 0.3}}.view(), 2, Normalize::kNone).data,
              ElementsAre(0.1, 0.3));
  EXPECT_THAT(Prepare(Values{{7}}.view(), 2, Normalize::kNone).data, ElementsAre(7, 7));
  EXPECT_THAT(Prepare(Values{{1, 3, 10, 30}, 2}.view(), 3, Normalize::kCenter).data,
              ElementsAre(-1, 0, 1, -10, 0, 10));
}

TEST(Validate, NamesTheSeriesAndThePlace) {
  const auto refusal = [](const Series& series) {
    return std::string(ValidateSeries(series).message());
  };
  EXPECT_EQ(refusal({{"b"}, {{1, NAN}}}), "series \"b\" has NaN at position 1");
  EXPECT_THAT(refusal({{"b"}, {{1, 2, -INFINITY, 4}, 2}}),
              HasSubstr("infinity at position 0 of channel 1"));
  EXPECT_THAT(refusal({{"b"}, {{2e100}}}), HasSubstr("1e100"));
  EXPECT_THAT(refusal({{"b"}, {}}), HasSubstr("no values"));
  EXPECT_THAT(refusal({{"b"}, {{1, 2, 3}, 2}}), HasSubstr("do not divide"));
  EXPECT_THAT(refusal({{"b"}, {std::vector(100'001, 0.0)}}), HasSubstr("limit is 100000"));
  EXPECT_THAT(refusal({{std::string(257, 'x')}, {{1}}}), HasSubstr("limit is 256"));
  EXPECT_THAT(refusal({{"b", "", {{"t", NAN}}}, {{1}}}), HasSubstr("tag \"t\""));
  EXPECT_EQ(refusal({{std::string(256, 'x')}, {std::vector(100'000, 1e100)}}), "");
}

TEST(Validate, QuotesTextSafely) {
  EXPECT_EQ(Quoted("é\x1b[2J\n"), R"("é\x1b[2J\n")");
  EXPECT_EQ(Quoted(std::string(99, 'x') + "é"), "\"" + std::string(99, 'x') + "...\"");
}

}  // namespace
}  // namespace warpkin::core
