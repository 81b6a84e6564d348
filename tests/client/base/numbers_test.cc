#include "client/base/numbers.h"

#include "gtest/gtest.h"

namespace warpkin {
namespace {

TEST(Numbers, AreRoundedOnce) {
  // Just above the midpoint of two doubles; by way of long double it would round down.
  EXPECT_EQ(*ParseReal("1.00000000000000011102230246251565404236316680908203126"), 1 + 0x1p-52);
  EXPECT_EQ(*ParseReal("+2e-3"), 0.002);
}

TEST(Numbers, AreReadWholeAndInDecimal) {
  EXPECT_EQ(*ParseInteger("010", 0, 100), 10);
  for (const char* text : {"", "1x", "0x10", "1.5", "-1", "101", "99999999999999999999"}) {
    EXPECT_FALSE(ParseInteger(text, 0, 100).ok()) << text;
  }
  for (const char* text : {"", "nan", "1,5", "1e999", "+-1", "1 "}) {
    EXPECT_FALSE(ParseReal(text).ok()) << text;
  }
}

}  // namespace
}  // namespace warpkin
