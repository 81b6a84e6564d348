#include "core/measure/spacing.h"

#include <string>

#include "gmock/gmock.h"

namespace warpkin::core {
namespace {

using testing::HasSubstr;

TEST(Spacing, RoundsPercentagesUpInDecimalToAtLeastOne) {
  for (int percent = 1; percent <= 300; ++percent) {
    EXPECT_EQ(Spacing::Parse(std::to_string(percent) + "%")->PointsFor(100), percent);
  }
  EXPECT_EQ(Spacing::Parse("50%")->PointsFor(5), 3);
  EXPECT_EQ(Spacing::Parse("0%")->PointsFor(5), 1);
  EXPECT_EQ(Spacing::Parse("5000000000")->PointsFor(5), 5'000'000'000);
  EXPECT_EQ(Spacing::Parse("99999999999999999999%")->PointsFor(100'000), Amount::kMaxPoints);
  EXPECT_EQ(Spacing::Parse("")->PointsFor(77), 77);
}

TEST(Spacing, ReadsBackItsOwnSpelling) {
  for (const char* text : {"1", "120", "100%", "2.5%", "300%"}) {
    EXPECT_EQ(Spacing::Parse(text)->ToString(), text);
  }
}

TEST(Spacing, RefusesTheRestWithAHint) {
  EXPECT_THAT(Spacing::Parse("0.25").status().ToString(), HasSubstr("write 25%"));
  for (const char* text : {"0", "%", "-1", "1e1", "full"}) {
    EXPECT_TRUE(absl::IsInvalidArgument(Spacing::Parse(text).status())) << text;
  }
}

}  // namespace
}  // namespace warpkin::core
