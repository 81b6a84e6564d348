#include "core/series/validate.h"

#include <cmath>

#include "gmock/gmock.h"

namespace warpkin::core {
namespace {

using testing::HasSubstr;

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
