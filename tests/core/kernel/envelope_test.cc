#include "core/kernel/envelope.h"

#include <algorithm>

#include "core/kernel/quantizer.h"
#include "tests/core/every_target.h"
#include "tests/core/samples.h"

namespace warpkin::core {
namespace {

TEST(Envelope, HoldsTheExtremesOfEachWindow) {
  ForEveryTarget(60, [](uint64_t seed) {
    samples::Random random(seed);
    std::vector<Code> values(random.Between(1, 150));
    for (Code& value : values) value = static_cast<Code>(random.Between(0, kMaxCode));
    const Band band{random.Between(0, random.OneIn(3) ? 200 : 9),
                    random.Between(0, random.OneIn(3) ? 200 : 9)};
    const int length = random.Between(1, 150);
    std::vector<Code> lower(length);
    std::vector<Code> upper(length);
    AlignedArray<Code> scratch;
    Envelope<Code>(values, band, length, lower.data(), upper.data(), scratch);
    const auto at = [&](int i) {
      return values.begin() + std::clamp(i, 0, static_cast<int>(values.size()) - 1);
    };
    for (int i = 0; i < length; ++i) {
      const auto [low, high] = std::minmax_element(at(i - band.before), at(i + band.after) + 1);
      ASSERT_EQ(std::pair(lower[i], upper[i]), std::pair(*low, *high)) << i;
    }
  });
}

}  // namespace
}  // namespace warpkin::core
