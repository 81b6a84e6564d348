#pragma once

#include <algorithm>
#include <cstddef>

#include "core/base/aligned_array.h"
#include "core/kernel/paa_bounds.h"

namespace warpkin::core {

// How series are cut into pieces, whose means summarise them: the first channel's two end points,
// which warping cannot move, and then equal pieces of each channel from its second point on. Points
// left over, and channels that do not fit, take no part.
class PaaLayout {
 public:
  PaaLayout(int length, int channels);

  int width() const { return width_; }
  int per_channel() const { return per_channel_; }
  int channels() const { return channels_; }
  // Rounded up to an even number; the extra piece is always zero.
  int count() const { return kEndPoints + (per_channel_ * channels_ + 1) / 2 * 2; }

  // Writes count() means of `codes`, which is [channel][stride].
  void Means(const Code* codes, int stride, Code* out) const;

 private:
  int length_;
  int width_;
  int per_channel_;
  int channels_;
};

// Summaries of rows, or boxes around blocks of them, laid out for PruneByPaa.
class PaaTable {
 public:
  PaaTable() = default;
  // A table of rows has no use for intervals of points, and holds their one end once.
  PaaTable(int entries, int paa_segments, bool boxes);

  // Different entries may be set at once.
  void Set(int entry, const Paa& paa);

  Paa view() const;
  size_t bytes() const { return codes_.bytes(); }

 private:
  int paa_segments_ = 0;
  size_t plane_size_ = 0;
  bool boxes_ = false;
  AlignedArray<Code> codes_;
};

}  // namespace warpkin::core
