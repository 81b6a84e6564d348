#pragma once

#include <span>

#include "absl/status/statusor.h"
#include "core/base/scheduler.h"
#include "core/index/settings.h"

// Average shapes under the comparison of `settings`. Members are as the user sent them, and there
// is one at least. An average is in prepared units.
namespace warpkin::core {

// The member with the least sum of distances to the others, prepared. It compares all pairs.
absl::StatusOr<Values> Medoid(const Settings& settings, std::span<const ValuesView> members,
                              Job& job);

// One step of Petitjean's DTW barycentre averaging, under any measure: each point of `average`
// becomes the mean of the points that the members' paths pair it with, if there are any.
absl::Status RefineBarycenter(const Settings& settings, std::span<const ValuesView> members,
                              Values& average, Job& job);

}  // namespace warpkin::core
