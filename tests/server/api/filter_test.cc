// Filters that are given as text. db/filter_text_test.cc has the grammar.
#include "tests/server/fixture.h"

namespace warpkin {
namespace {

using ::testing::ElementsAre;

Filter Text(std::string text) { return {Filter::Text{std::move(text)}}; }

std::string Repeated(const std::string& text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

class TextFilterTest : public ServerTest {
 protected:
  void SetUp() override {
    Store({Make("a", {1}, "x", {{"age", 30.0}}), Make("b", {2}, "y", {{"age", 40.0}}),
           Make("c", {3}, "y")});
  }

  absl::Status Try(const Filter& filter) {
    return client().Search("c", Of({0}), {.filter = filter}).status();
  }
};

TEST_F(TextFilterTest, StandsAloneOrInsideAnotherFilter) {
  EXPECT_THAT(ListIds(Text("label = y and not age >= 40")), ElementsAre("c"));
  EXPECT_THAT(ListIds({Filter::All{{Text("age > 0"), {Filter::LabelIn{{"y"}}}}}}),
              ElementsAre("b"));
  EXPECT_THAT(IdsOf(client().Search("c", Of({0}), {.filter = Text("label = y")})->neighbors),
              ElementsAre("b"));
}

TEST_F(TextFilterTest, AnEmptyOrBadTextDeletesNothing) {
  EXPECT_REFUSED(client().DeleteWhere("c", Text("")), kInvalidArgument, "at character 1:");
  EXPECT_REFUSED(client().DeleteWhere("c", Text("age > old")), kInvalidArgument, "at character 7:");
  EXPECT_THAT(ListIds(), ElementsAre("a", "b", "c"));
}

TEST_F(TextFilterTest, CountsTowardsTheLimitsOfTheWholeFilter) {
  const Filter most_parts = Text("a = x" + Repeated(" or a = x", 998));
  std::string values = "x";
  for (int i = 1; i < 10'000; ++i) values += ",x" + std::to_string(i);
  const Filter most_values = Text("a in (" + values + ")");
  const Filter deepest = Text(Repeated("not ", 31) + "a = x");
  for (const Filter& largest : {most_parts, most_values, deepest}) {
    EXPECT_OK(Try(largest));
    EXPECT_REFUSED(Try({Filter::All{{largest, Text("a = x")}}}), kInvalidArgument, "too large");
  }
}

}  // namespace
}  // namespace warpkin
