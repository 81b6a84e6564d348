#include "core/mining/tube_index.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/kernel/lanes.h"
#include "gtest/gtest.h"
#include "tests/core/every_target.h"
#include "tests/core/reference.h"
#include "tests/core/world.h"

namespace warpkin::core {
namespace {

// Whether one pair of members passes every bound of the tubes, under a threshold.
bool Passes(const TubeIndex& index, double threshold, int a, int i, int b, int j, Job& job) {
  const TubeTable table = index.TableFor(threshold);
  const auto has = [](uint32_t bits, unsigned at) {
    return (bits >> at % kTubeGroupSize & 1U) != 0;
  };
  const int group = index.PlaceOf(b) / kTubeGroupSize;
  if (!has(index.GroupsNear(table, index.PlaceOf(a), group / kTubeGroupSize), group)) return false;
  if (!has(index.BlocksNear(table, index.PlaceOf(a), group), index.PlaceOf(b))) return false;
  TubeCandidate candidate{.tube = b};
  if (PruneTubesByKeogh(table, a, {&candidate, 1}) == 0) return false;
  AlignedArray<Code> scratch;
  uint64_t cells = 0;
  EXPECT_TRUE(CrossTubes(table, a, {&candidate, 1}, scratch, cells, job).ok());
  const size_t members = table.layout.members;
  AlignedArray<double> ends(members * members);
  EndCosts(table, a, b, ends.data());
  return candidate.bound <= candidate.limit &&
         candidate.bound * table.unit + ends.data()[i * members + j] <= table.most_cost;
}

TEST(TubeIndex, NoBoundIsAboveThePlainRecurrence) {
  constexpr int kPairs = 12;
  int pairs = 0;
  int pruned = 0;
  ForEveryTarget(50, [&](uint64_t seed) {
    World world(seed);
    samples::Random& random = world.random;
    world.settings.lengths = Lengths::kNative;
    // The longest have blocks of more than a vector.
    const int length = seed % 50 == 0 ? 1'100 : random.Between(2, random.OneIn(4) ? 300 : 100);
    const Comparison comparison = random.AnyComparison(world.shape, world.settings.normalize);
    // A second copy, shifted and a little off, gives pairs whose bounds are nearly tight.
    const int size = length + random.Between(8, 150);
    const Values first = random.Draw(world.shape, size, world.channels);
    Values second = first;
    const double noise = std::pow(10, -random.Between(1, 12));
    for (double& value : second.data) value *= 1 + noise * random.Normal();
    const RecordingSet set = RecordingSet(world.settings)
                                 .With({samples::Record("a", first), samples::Record("b", second)})
                                 .value();
    samples::WithJob([&](Job& job) {
      const Items items = Items::Select(set, {{}, {}, length}, job).value();
      const TubeIndex index = TubeIndex::Build(items, comparison, job).value();
      const int members = index.layout().members;
      const int half = static_cast<int>(index.blocks().size()) / 2;
      for (int pair = 0; pair < (length > 300 ? 2 : kPairs); ++pair, ++pairs) {
        const int at = random.Between(0, size - length);
        const int other = random.OneIn(3)
                              ? random.Between(0, size - length)
                              : std::clamp(at + random.Between(-3, 3), 0, size - length);
        const double distance = reference::Distance(
            world.settings, comparison, set.recordings()[0]->Read(at, length).view(),
            set.recordings()[1]->Read(other, length).view());
        const auto passes = [&](double threshold) {
          return Passes(index, threshold, at / members, at % members, half + other / members,
                        other % members, job);
        };
        EXPECT_TRUE(passes(distance)) << comparison.measure.name() << " " << at << " " << other;
        pruned += passes(distance / 10) ? 0 : 1;
      }
      return 0;
    });
  });
  EXPECT_GT(pruned, pairs / 4);
}

}  // namespace
}  // namespace warpkin::core
