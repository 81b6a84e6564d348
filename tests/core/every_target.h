#pragma once

#include <cstdint>
#include <cstdlib>
#include <numeric>

#include "core/cascade/search_stats.h"
#include "gtest/gtest.h"
#include "hwy/targets.h"

namespace warpkin::core {

// Runs a property for `seeds` seeds on each vector instruction set that this CPU has, each set with
// seeds of its own. WARPKIN_TEST_ROUNDS multiplies the seeds, for a long run.
template <class Property>
void ForEveryTarget(int seeds, Property property) {
  const char* rounds = std::getenv("WARPKIN_TEST_ROUNDS");
  seeds *= rounds != nullptr ? std::atoi(rounds) : 1;
  uint64_t seed = 0;
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (int i = 0; i < seeds && !testing::Test::HasFailure(); ++i, ++seed) {
      SCOPED_TRACE(testing::Message() << hwy::TargetName(target) << ", seed " << seed);
      property(seed);
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

inline uint64_t Accounted(const SearchStats& stats) {
  return std::accumulate(stats.pruned.begin(), stats.pruned.end(), stats.completed);
}

}  // namespace warpkin::core
