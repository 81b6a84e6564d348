#include "core/eval/vote.h"

#include <limits>
#include <utility>

#include "gmock/gmock.h"

namespace warpkin::core {
namespace {

using ::testing::ElementsAre;
using ::testing::Pair;

std::vector<std::pair<std::string, double>> SharesByDistance(const std::vector<Voter>& voters) {
  std::vector<std::pair<std::string, double>> shares;
  for (const Vote& vote : CountVotes(voters, Weights::kDistance)) {
    shares.emplace_back(vote.label, vote.share);
  }
  return shares;
}

TEST(VoteTest, OneNearVoterOutweighsTwoFarOnesAtAnyScale) {
  for (const double unit : {1.0, std::numeric_limits<double>::denorm_min(), 1e300}) {
    EXPECT_THAT(SharesByDistance({{"near", unit}, {"far", 4 * unit}, {"far", 4 * unit}}),
                ElementsAre(Pair("near", 2.0 / 3), Pair("far", 1.0 / 3)));
  }
}

TEST(VoteTest, VotersAtZeroShareTheWholeVote) {
  EXPECT_THAT(SharesByDistance({{"a", 0}, {"b", 0}, {"b", 0}, {"c", 1e-300}, {"a", 1}}),
              ElementsAre(Pair("b", 2.0 / 3), Pair("a", 1.0 / 3), Pair("c", 0)));
}

TEST(VoteTest, AnInfiniteDistanceCountsOnlyAmongItsLike) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  EXPECT_THAT(SharesByDistance({{"a", 1}, {"b", kInfinity}}),
              ElementsAre(Pair("a", 1), Pair("b", 0)));
  EXPECT_THAT(SharesByDistance({{"a", kInfinity}, {"b", kInfinity}}),
              ElementsAre(Pair("a", 0.5), Pair("b", 0.5)));
}

TEST(VoteTest, EqualSharesGoToTheNearestVoter) {
  EXPECT_THAT(SharesByDistance({{"z", 1}, {"a", 2}, {"a", 2}}),
              ElementsAre(Pair("z", 0.5), Pair("a", 0.5)));
}

}  // namespace
}  // namespace warpkin::core
