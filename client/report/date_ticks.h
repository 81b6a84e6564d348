#pragma once

#include <vector>

#include "client/report/axis.h"

namespace warpkin::report {

// Up to about `most` ticks at round moments from `start` to `end`, which are seconds since 1970 in
// UTC. The first tick, and each on a new day, spells its date. There are none if the ends lie
// outside the years 1 to 9999.
std::vector<Tick> DateTicks(double start, double end, int most);

}  // namespace warpkin::report
