#include "core/subsequence/overlap_group_collector.h"

#include "gmock/gmock.h"

namespace warpkin::core {
namespace {

TEST(OverlapGroupCollector, HoldsFewGroupsWhileEachIsBetterThanTheLast) {
  const RecordingSet set({});
  NonOverlapThreshold threshold(4, {.k = 3});
  OverlapGroupCollector bests(set, 4, threshold);
  for (Key key = 0; key < 100'000; key += 8) bests.Accept(key, 1e5 - static_cast<double>(key));
  EXPECT_LE(bests.size(), 1024);
  EXPECT_THAT(bests.Take(), testing::Contains(ScoredKey{24, 99'976}));
  EXPECT_EQ(threshold.threshold(), 24);
}

}  // namespace
}  // namespace warpkin::core
