#include "core/index/settings.h"
#include "core/measure/comparison.h"
#include "gtest/gtest.h"

namespace warpkin::core {
namespace {

TEST(Registry, EachMeasureDeclaresWhatItsCostsRead) {
  for (const Measure measure : Measure::All()) {
    SCOPED_TRACE(measure.name());
    const MeasureTraits& traits = measure.traits();
    EXPECT_FALSE(traits.description.empty());
    EXPECT_EQ(measure.FindParameter(ParameterRole::kTolerance) != nullptr,
              traits.pair == PairCost::kMismatch);
    EXPECT_EQ(measure.FindParameter(ParameterRole::kGapValue) != nullptr,
              traits.row_skip == SkipCost::kToGap);
    EXPECT_EQ(measure.FindParameter(ParameterRole::kStiffness) != nullptr, traits.pairs_lines);
    for (const Parameter& parameter : measure.parameters()) {
      EXPECT_FALSE(parameter.description.empty());
      EXPECT_TRUE(parameter.role == ParameterRole::kGapValue || parameter.min >= 0);
    }
    EXPECT_TRUE(Resolve({}, {measure}).ok());
  }
  EXPECT_FALSE(ParameterValues().Set("unknown", 1));
}

}  // namespace
}  // namespace warpkin::core
