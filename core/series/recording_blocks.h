// Where a recording keeps its points. Only recording.cc includes this.
#pragma once

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "core/series/extremes.h"
#include "core/series/packed_times.h"
#include "core/series/recording.h"

namespace warpkin::core {

// Room for `capacity` points from the position `start` on, shaped [channel][time].
struct Recording::Block {
  Block(int64_t first_position, int points, int channels)
      : start(first_position),
        capacity(points),
        // NOLINTNEXTLINE(*-avoid-c-arrays): one allocation, whose values are not zeroed.
        values(std::make_shared_for_overwrite<double[]>(static_cast<size_t>(points) * channels)) {}

  int64_t end() const { return start + capacity; }
  double* At(int channel, int64_t position) const {
    return values.get() + static_cast<ptrdiff_t>(channel) * capacity + (position - start);
  }

  // A block of its own with the points before `position`.
  Block CopyUpTo(int64_t position, int channels) const {
    Block copy(start, capacity, channels);
    for (int channel = 0; channel < channels; ++channel) {
      std::copy(At(channel, start), At(channel, position), copy.At(channel, start));
    }
    return copy;
  }

  // Takes those of `given`, which begin at `position`, that lie in this block's gaps.
  void FillGaps(int64_t position, ValuesView given) const {
    const int64_t stop = std::min(end(), position + given.length());
    for (int channel = 0; channel < given.channels; ++channel) {
      const std::span<const double> values_given = given.channel(channel);
      for (int64_t at = std::max(start, position); at < stop; ++at) {
        const double value = values_given[at - position];
        if (std::isnan(*At(channel, at)) && !std::isnan(value)) *At(channel, at) = value;
      }
    }
  }

  int64_t start;
  int capacity;
  std::shared_ptr<double[]> values;  // NOLINT(*-avoid-c-arrays)
};

// A full block. It never changes.
struct Recording::Chunk {
  static constexpr int kRunPoints = 512;

  Chunk(Block full, PackedTimes packed, int channels)
      : block(std::move(full)), times(std::move(packed)) {
    runs.reserve(static_cast<size_t>(block.capacity / kRunPoints) * channels);
    for (int channel = 0; channel < channels; ++channel) {
      for (int64_t at = block.start; at + kRunPoints <= block.end(); at += kRunPoints) {
        runs.emplace_back().Add(std::span(block.At(channel, at), kRunPoints));
      }
    }
  }

  double TimeAt(int64_t position) const { return times[static_cast<int>(position - block.start)]; }

  // Adds one channel's points in a range that lies within the block.
  void AddExtremes(int channel, PositionRange range, Extremes& extremes) const {
    const int64_t first_run = int64_t{channel} * (block.capacity / kRunPoints);
    for (int64_t at = range.start; at < range.end;) {
      const int64_t run = (at - block.start) / kRunPoints;
      const int64_t count = std::min(range.end, block.start + (run + 1) * kRunPoints) - at;
      if (count == kRunPoints) {
        extremes.Add(runs[first_run + run]);
      } else {
        extremes.Add(std::span(block.At(channel, at), count));
      }
      at += count;
    }
  }

  Block block;
  PackedTimes times;
  std::vector<Extremes> runs;  // Of each whole run of kRunPoints, shaped [channel][run].
};

// The block that appends go into. Copies of a recording share it, and each reads only up to its own
// length. The first copy to claim the room after that writes there; any other takes a tail of its
// own.
struct Recording::Tail {
  Tail(Block room, Clock clock, int64_t length)
      : block(std::move(room)),
        times(clock == Clock::kNone ? 0 : block.capacity),
        claimed(length) {}

  double TimeAt(int64_t position) const { return times[position - block.start]; }

  Block block;
  std::vector<double> times;
  std::atomic<int64_t> claimed;  // The position after the last that any copy has written.
};

}  // namespace warpkin::core
