#include "core/snn/distance.h"

#include <cmath>
#include <numbers>

#include "gtest/gtest.h"

namespace warpkin::core {
namespace {

TEST(SnnKindTest, FollowsItsFormula) {
  EXPECT_EQ((Snn{10, SnnKind::kInv}.DistanceFor(7)), 0.3);
  EXPECT_DOUBLE_EQ((Snn{10, SnnKind::kAcos}.DistanceFor(5)), std::numbers::pi / 3);
  EXPECT_DOUBLE_EQ((Snn{10, SnnKind::kLn}.DistanceFor(5)), std::numbers::ln2);
  EXPECT_EQ((Snn{10, SnnKind::kLn}.DistanceFor(0)), INFINITY);
  EXPECT_FALSE(std::signbit(Snn{10, SnnKind::kLn}.DistanceFor(10)));
  EXPECT_EQ((Snn{10, SnnKind::kJaccard}.DistanceFor(4)), 0.75);
}

}  // namespace
}  // namespace warpkin::core
