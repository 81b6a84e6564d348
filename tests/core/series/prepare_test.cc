#include "core/series/prepare.h"

#include "gmock/gmock.h"

namespace warpkin::core {
namespace {

using testing::ElementsAre;

TEST(Prepare, ResamplesLinearlyAndKeepsTheEnds) {
  EXPECT_THAT(Prepare(Values{{0, 4, 0}}.view(), 5, Normalize::kNone).data,
              ElementsAre(0, 2, 4, 2, 0));
  EXPECT_THAT(Prepare(Values{{0.1, 9, 9, 0.3}}.view(), 2, Normalize::kNone).data,
              ElementsAre(0.1, 0.3));
  EXPECT_THAT(Prepare(Values{{7}}.view(), 2, Normalize::kNone).data, ElementsAre(7, 7));
  EXPECT_THAT(Prepare(Values{{1, 3, 10, 30}, 2}.view(), 3, Normalize::kCenter).data,
              ElementsAre(-1, 0, 1, -10, 0, 10));
}

}  // namespace
}  // namespace warpkin::core
