#include "core/measure/window.h"

#include "gmock/gmock.h"

namespace warpkin::core {
namespace {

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

}  // namespace
}  // namespace warpkin::core
