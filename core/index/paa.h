#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "core/base/aligned_array.h"
#include "core/kernel/paa_bounds.h"

namespace warpkin::core {

// How series are cut into the segments of their piecewise aggregate approximation (PAA). First come
// the first channel's two end points, which warping cannot move. Then each channel has PAA segments
// of equal width, from its second point on. Points left over, and channels that do not fit, are
// left out.
class PaaLayout {
 public:
  PaaLayout(int length, int channels);

  int width() const { return width_; }
  int per_channel() const { return per_channel_; }
  int channels() const { return channels_; }
  // Rounded up to an even number; the extra PAA segment is always zero.
  int count() const { return kEndPoints + (per_channel_ * channels_ + 1) / 2 * 2; }

  // The index of a channel's first PAA segment of full width.
  int FirstOf(int channel) const { return kEndPoints + channel * per_channel_; }

  // Writes count() means of `codes`, which is [channel][stride].
  void Means(const Code* codes, int stride, Code* out) const;

 private:
  int length_;
  int width_;
  int per_channel_;
  int channels_;
};

using PaaMeans = std::array<Code, kMaxPaaSegments>;

// The ends of a Paa, in arrays of its own.
struct PaaBox {
  Paa view() const {
    return {.points = {.low = points_low.data(), .high = points_high.data()},
            .envelope = {.low = envelope_low.data(), .high = envelope_high.data()}};
  }

  PaaMeans points_low = {};
  PaaMeans points_high = {};
  PaaMeans envelope_low = {};
  PaaMeans envelope_high = {};
};

// The PAA of each row, or bounding boxes around blocks of them, laid out for PruneByPaa.
class PaaTable {
 public:
  PaaTable() = default;
  // A row's means are single values, so only a table of `boxes` stores two ends for them.
  PaaTable(int entries, int paa_segments, bool boxes);

  // Threads may set different entries at once.
  void Set(int entry, const Paa& paa);

  // The bounding box around the entries of a block, given how many it has.
  PaaBox BoxAround(int block, int entries) const;

  // The mean of the middles of their points.
  PaaMeans CentreOf(int block, int entries) const;

  // Borrows the table's arrays.
  Paa view() const;
  size_t bytes() const { return codes_.bytes(); }

 private:
  // Where the first entry of a block has a PAA segment. Each further entry's is two codes on.
  size_t PlaceOf(int block, int paa_segment) const;

  int paa_segments_ = 0;
  size_t plane_size_ = 0;
  bool boxes_ = false;
  // Planes: the envelope's low and high ends, then the points' low and, for boxes, high ends.
  AlignedArray<Code> codes_;
};

}  // namespace warpkin::core
