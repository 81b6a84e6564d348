#include "core/pairwise/align.h"

#include <cmath>
#include <map>

#include "gtest/gtest.h"
#include "tests/core/reference.h"
#include "tests/core/world.h"

namespace warpkin::core {
namespace {

using samples::WithJob;

// What a path costs, as a distance.
double PathDistance(const Comparison& comparison, const Values& a, const Values& b,
                    const std::vector<PointPair>& path) {
  const auto point = [](const Values& values, int at) {
    Values one{{}, values.channels};
    for (int channel = 0; channel < values.channels; ++channel) {
      one.data.push_back(values.view().channel(channel)[at]);
    }
    return one;
  };
  const std::string name = comparison.measure.name();
  Comparison alone = comparison;
  alone.window = Window::Radius(0);
  const bool squared = name == "dtw" || name == "euclidean";
  std::map<std::pair<const Values*, int>, bool> paired;
  double sum = 0;
  for (const auto [i, j] : path) {
    sum += std::pow(reference::Distance(alone, point(a, i).view(), point(b, j).view()),
                    squared ? 2 : 1);
    paired[{&a, i}] = paired[{&b, j}] = true;
  }
  if (name == "lcss") {
    return sum + 1 - 1.0 * static_cast<double>(path.size()) / std::min(a.length(), b.length());
  }
  const Values gap{std::vector(a.channels, comparison.parameters.Get("gap").value_or(0)),
                   a.channels};
  for (const Values* values : {&a, &b}) {
    for (int at = 0; at < values->length(); ++at) {
      if (paired[{values, at}]) continue;
      sum += name == "erp" ? reference::Distance(alone, point(*values, at).view(), gap.view()) : 1;
    }
  }
  return squared ? std::sqrt(sum) : sum;
}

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
    ASSERT_NEAR(PathDistance(settings.comparison, x, y, path), distance, 1e-12 * (1 + distance));
    ASSERT_TRUE(std::ranges::is_sorted(path, {}, &PointPair::a));
    ASSERT_TRUE(std::ranges::is_sorted(path, {}, &PointPair::b));
  }
}

}  // namespace
}  // namespace warpkin::core
