#include "server/db/shard.h"

#include "server/db/admin.h"
#include "server/db/view.h"
#include "tests/server/db/test_catalog.h"

namespace warpkin::server::db {
namespace {

using ::testing::ElementsAre;

class ShardTest : public CatalogTest {
 protected:
  void SetUp() override {
    ASSERT_OK(Put("c", far, {5}));
    ASSERT_OK(Put("c", near, {1}));
  }

  static std::vector<Neighbor> NearestToZero(const View& view, const core::SearchOptions& options) {
    const core::Values zero{{0}};
    const Query query{{zero.view()}};
    return view.shard().Search({&query, 1}, options).value().front().neighbors;
  }

  const std::string near = std::string(100, 'n');
  const std::string far = std::string(100, 'f');
};

TEST_F(ShardTest, SearchesUnderALimit) {
  const View view = View::Open(*context, "c").value();
  EXPECT_THAT(IdsOf(NearestToZero(view, {.k = 2, .max_distance = 5})), ElementsAre(near, far));
  EXPECT_THAT(IdsOf(NearestToZero(view, {.k = 2, .max_distance = 4})), ElementsAre(near));
}

TEST_F(ShardTest, AnswersAtTheVersionThatItWasOpenedAt) {
  const View before = View::Open(*context, "c").value();
  ASSERT_OK(Put("c", "nearer", {0}));
  EXPECT_THAT(IdsOf(NearestToZero(before, {})), ElementsAre(near));
  EXPECT_REFUSED(before.shard().Fetch("nearer"), kNotFound, "nearer");
  EXPECT_THAT(IdsOf(NearestToZero(View::Open(*context, "c").value(), {})), ElementsAre("nearer"));
}

TEST_F(ShardTest, ResultsOutliveTheirVersion) {
  const std::weak_ptr<const Version> version = catalog->Find("c")->Current();
  const auto neighbors = NearestToZero(View::Open(*context, "c").value(), {.k = 2});
  const auto items = View::Open(*context, "c")->shard().List({}, "", 1).value();
  ASSERT_OK(DropCollection(*context, "c"));
  ASSERT_TRUE(version.expired());
  EXPECT_THAT(IdsOf(neighbors), ElementsAre(near, far));
  EXPECT_EQ(items.at(0).metadata->id, far);
}

}  // namespace
}  // namespace warpkin::server::db
