#pragma once

#include <algorithm>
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

// The PAA of each row, or bounding boxes around blocks of them, laid out for PruneByPaa.
class PaaTable {
 public:
  PaaTable() = default;
  // A row's means are single values, so only a table of `boxes` stores two ends for them.
  PaaTable(int entries, int paa_segments, bool boxes);

  // Threads may set different entries at once.
  void Set(int entry, const Paa& paa);

  // Borrows the table's arrays.
  Paa view() const;
  size_t bytes() const { return codes_.bytes(); }

 private:
  int paa_segments_ = 0;
  size_t plane_size_ = 0;
  bool boxes_ = false;
  // Planes: the envelope's low and high ends, then the points' low and, for boxes, high ends.
  AlignedArray<Code> codes_;
};

}  // namespace warpkin::core
