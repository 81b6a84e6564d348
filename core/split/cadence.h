#pragma once

#include <span>

#include "core/split/rule.h"

namespace warpkin::core {

// How a recording's points follow one another in time.
struct Cadence {
  // From rising times of the recording, most of which must be of neighbouring points.
  static Cadence Of(std::span<const double> times, const SplitRule& rule);

  double step = 1;
  // A point that comes this much before the start of a window still belongs to it.
  double slack = 0;
};

}  // namespace warpkin::core
