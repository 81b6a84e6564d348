#include <cstdint>

#include "tests/server/fixture.h"

namespace warpkin {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAreArray;

constexpr int64_t kTwoTo53 = int64_t{1} << 53;

class TagTest : public ServerTest {
 protected:
  void SetUp() override {
    Store({Make("a", {1}, "", {{"n", INT64_MIN}}), Make("b", {1}, "", {{"n", 0.5}}),
           Make("c", {1}, "", {{"n", kTwoTo53}}), Make("d", {1}, "", {{"n", kTwoTo53 + 1}}),
           Make("e", {1}, "", {{"n", 0x1p53 + 2}}), Make("f", {1}, "", {{"n", INT64_MAX}}),
           Make("g", {1}, "", {{"n", 0x1p63}}), Make("h", {1}, "", {{"n", "9007199254740993"}})});
  }

  // A list tests each series, and a search asks the index. They must agree.
  std::vector<std::string> Matching(const Filter& filter) {
    std::vector<std::string> listed = ListIds(filter);
    const Answer answer = client().Search("c", Of({1}), {.k = 99, .filter = filter}).value();
    EXPECT_THAT(IdsOf(answer.neighbors), UnorderedElementsAreArray(listed));
    return listed;
  }

  TagValue TagOf(const std::string& id) { return client().Get("c", {id})->at(0).tags.at("n"); }
};

TEST_F(TagTest, WholeNumbersComeBackExactAndAsDoublesWhereThoseAre) {
  Restart();
  EXPECT_EQ(TagOf("a"), TagValue(INT64_MIN));
  EXPECT_EQ(TagOf("c"), TagValue(0x1p53));
  EXPECT_EQ(TagOf("d"), TagValue(kTwoTo53 + 1));
  EXPECT_EQ(TagOf("e"), TagValue(0x1p53 + 2));
}

TEST_F(TagTest, EqualityIsExactAcrossTheTypes) {
  EXPECT_THAT(Matching({Filter::TagIn{"n", {kTwoTo53 + 1}}}), ElementsAre("d"));
  EXPECT_THAT(Matching({Filter::TagIn{"n", {0x1p53}}}), ElementsAre("c"));
  EXPECT_THAT(Matching({Filter::TagIn{"n", {kTwoTo53 + 2, -0x1p63}}}), ElementsAre("a", "e"));
  EXPECT_THAT(Matching({Filter::TagIn{"n", {INT64_MAX}}}), ElementsAre("f"));
  EXPECT_EQ(*client().DeleteWhere("c", {Filter::TagIn{"n", {kTwoTo53 + 1}}}), 1);
}

TEST_F(TagTest, RangesAreExactAcrossTheTypes) {
  EXPECT_THAT(Matching({Filter::TagRange{.key = "n", .min = 0x1p53, .min_exclusive = true}}),
              ElementsAre("d", "e", "f", "g"));
  EXPECT_THAT(Matching({Filter::TagRange{"n", 0, kTwoTo53 + 1}}), ElementsAre("b", "c", "d"));
  EXPECT_THAT(Matching({Filter::TagRange{"n", kTwoTo53 + 1, 0x1p63, true, true}}),
              ElementsAre("e", "f"));
  EXPECT_THAT(Matching({Filter::TagRange{"n", kTwoTo53 + 1, 0x1p53}}), IsEmpty());
}

TEST_F(TagTest, TheSameContentMeansTheSameNumber) {
  EXPECT_EQ(client().Write("c", {Make("e", {1}, "", {{"n", kTwoTo53 + 2}})})->unchanged, 1);
  EXPECT_REFUSED(client().Write("c", {Make("c", {1}, "", {{"n", kTwoTo53 + 1}})}), kAlreadyExists,
                 "other content");
}

}  // namespace
}  // namespace warpkin
