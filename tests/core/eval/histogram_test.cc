#include "core/eval/histogram.h"

#include <algorithm>

#include "gtest/gtest.h"

namespace warpkin::core {
namespace {

TEST(HistogramTest, DoesNotDependOnTheOrderOfDistances) {
  std::vector<double> distances = {0, 5e-324, 1e-9, 0.3, 7, 63.9, 64, 100};
  for (int turn = 0; turn < 8; ++turn) {
    std::ranges::rotate(distances, distances.begin() + 1);
    HistogramBuilder builder;
    for (const double& distance : distances) builder.Add({&distance, 1}, {});
    const Histogram histogram = std::move(builder).Finish();
    std::vector<uint64_t> expected(51);
    for (const size_t bin : {0, 0, 0, 0, 3, 31, 32, 50}) ++expected[bin];
    EXPECT_EQ(histogram.bin_width, 2);
    EXPECT_EQ(histogram.within, expected);
  }
}

TEST(Contrast, IsTheGapInDeviations) {
  EXPECT_EQ(Contrast({1, {5, 0, 5}, {0, 0, 0, 2, 0, 2}}), 3);
  EXPECT_EQ(Contrast({1, {0}, {2}}), std::nullopt);
}

}  // namespace
}  // namespace warpkin::core
