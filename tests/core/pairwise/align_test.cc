#include "core/pairwise/align.h"

#include <algorithm>

#include "gtest/gtest.h"
#include "tests/core/reference.h"
#include "tests/core/world.h"

namespace warpkin::core {
namespace {

using samples::WithJob;

TEST(Align, APathCostsItsDistance) {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    World world(seed);
    world.length *= seed % 10 == 0 ? 4 : 1;
    if (seed % 50 == 0) {  // More cells than the tracer keeps at once.
      world.length = 700;
      world.settings.comparison.window = Window::Full();
    }
    world.settings.length = world.length;
    const Settings& settings = world.settings;
    const Values a = world.Draw();
    const Values b = world.Draw();
    const std::vector<PointPair> path =
        WithJob([&](Job& job) {
          return Align(settings, settings.comparison, a.view(), b.view(), job);
        }).value();
    const Values x = Prepare(a.view(), settings.ComparedLength(a.length()), settings.normalize);
    const Values y = Prepare(b.view(), settings.ComparedLength(b.length()), settings.normalize);
    const double distance = reference::Distance(settings.comparison, x.view(), y.view());
    ASSERT_NEAR(reference::PathDistance(settings.comparison, x, y, path), distance,
                1e-12 * (1 + distance));
    ASSERT_TRUE(std::ranges::is_sorted(path, {}, &PointPair::a));
    ASSERT_TRUE(std::ranges::is_sorted(path, {}, &PointPair::b));
  }
}

}  // namespace
}  // namespace warpkin::core
