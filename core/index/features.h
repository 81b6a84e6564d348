#pragma once

#include <array>
#include <compare>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "core/base/scheduler.h"
#include "core/index/settings.h"
#include "core/kernel/quantizer.h"

namespace warpkin::core {

// Series share a segment only if their lengths, magnitudes and ranges are alike, since they share
// its band and its quantiser: one huge series, or one that drops to zero, must not blur thousands
// of others.
struct ScaleClass {
  int length_class = 0;
  int magnitude_class = 0;
  int range_class = 0;

  auto operator<=>(const ScaleClass&) const = default;
};

int MagnitudeClass(Extent extent);

// What decides the segment and the block of a series.
struct Features {
  SeriesPtr series;
  ScaleClass scale_class;
  int length = 0;                          // As compared.
  absl::InlinedVector<Extent, 1> extents;  // For each channel.
  std::array<float, 16> shape = {};        // A coarse PAA, in units of the magnitude class.
};

// The features of each series, in the same order.
absl::StatusOr<std::vector<Features>> ExtractFeatures(std::vector<SeriesPtr> series,
                                                      const Settings& settings, Job& job);

// An order of the series in which each block of `block_size` holds series of similar shape, and
// so does each superblock of as many blocks.
absl::StatusOr<std::vector<int>> ClusterOrder(std::span<const Features> features_list,
                                              int block_size, Job& job);

}  // namespace warpkin::core
