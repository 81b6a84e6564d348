#pragma once

#include <cstdint>
#include <string>

#include "tests/core/samples.h"

namespace warpkin::core {

// Random settings, and series to go with them.
struct World {
  explicit World(uint64_t seed) : random(seed), shape(random.AnyShape()) {
    settings.normalize = static_cast<Normalize>(random.Between(0, 2));
    settings.lengths = random.OneIn(3) ? Lengths::kNative : Lengths::kResample;
    settings.comparison = AnyComparison();
    channels = random.OneIn(4) ? random.Between(2, 3) : 1;
    length = random.Between(1, random.OneIn(3) ? 80 : 24);
    uneven = settings.lengths == Lengths::kNative || random.OneIn(4);
  }

  Comparison AnyComparison() {
    Comparison comparison = random.AnyComparison(shape, settings.normalize);
    if (settings.lengths == Lengths::kNative && !comparison.measure.takes_window()) {
      comparison.measure = Measure();
    }
    return comparison;
  }

  Values Draw() {
    return random.Draw(shape, uneven ? random.Between((length + 1) / 2, length) : length, channels);
  }

  SeriesPtr DrawSeries(int most_ids) {
    return samples::MakeSeries("s" + std::to_string(random.Between(0, most_ids)), Draw(),
                               random.OneIn(2) ? "x" : "y", {{"n", 1.0 * random.Between(0, 9)}});
  }

  samples::Random random;
  samples::Shape shape;
  Settings settings;
  int channels;
  int length;
  bool uneven;
};

}  // namespace warpkin::core
