#pragma once

#include <array>
#include <compare>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "core/base/scheduler.h"
#include "core/index/settings.h"
#include "core/kernel/levels.h"

namespace warpkin::core {

// Series share a segment only if their lengths, magnitudes and ranges are alike, since they share
// its band and its grid: one huge series, or one that drops to zero, must not blur thousands of
// others.
struct Family {
  int length_class = 0;
  int magnitude_class = 0;
  int range_class = 0;

  auto operator<=>(const Family&) const = default;
};

int MagnitudeClass(Extent extent);

// What decides the segment and the block of a series.
struct Profile {
  SeriesPtr series;
  Family family;
  int length = 0;                          // As compared.
  absl::InlinedVector<Extent, 1> extents;  // For each channel.
  std::array<float, 16> shape = {};        // Piecewise means, in units of the magnitude class.
};

absl::StatusOr<std::vector<Profile>> MakeProfiles(std::vector<SeriesPtr> series,
                                                  const Settings& settings, Job& job);

// An order of the profiles in which each block of `block_size` holds series of similar shape.
absl::StatusOr<std::vector<int>> ClusterOrder(std::span<const Profile> profiles, int block_size,
                                              Job& job);

}  // namespace warpkin::core
