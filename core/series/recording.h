#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/series/series.h"

namespace warpkin::core {

// The most points that a recording holds at once. Its positions go on rising past 32 bits.
inline constexpr int64_t kMaxRecordingLength = 1'000'000'000;
// The latest position that a recording may be made to start at. A double holds it exactly.
inline constexpr int64_t kMaxPosition = int64_t{1} << 53;

struct Extremes;

// What a recording's times mean.
enum class Clock : uint8_t {
  kNone,     // It has no times.
  kNumbers,  // The user's own unit.
  kUtc,      // Seconds since 1970-01-01T00:00:00Z.
};

// The positions from `start` up to, and without, `end`.
struct PositionRange {
  int64_t start = 0;
  int64_t end = 0;
};

// A random positive number, which tells a recording or a collection from others of its name.
int64_t NewIncarnation();

// Where an empty recording starts. The default suits a new one; a store restores all three.
struct RecordingOrigin {
  int64_t incarnation = NewIncarnation();
  int64_t first = 0;
  double expired_time = -std::numeric_limits<double>::infinity();
};

// A long series that grows at its end and expires at its start. NaN marks a gap.
//
// A copy takes constant time and shares the points. Changing a recording never changes its copies,
// so other threads may read or change those meanwhile.
class Recording {
 public:
  Recording(Metadata metadata, int channels, Clock clock, const RecordingOrigin& origin = {});

  const Metadata& metadata() const { return *storage_->metadata; }
  int channels() const { return channels_; }
  Clock clock() const { return clock_; }

  // Stays over every change below and over restarts. A recording that is made anew has another.
  int64_t incarnation() const { return incarnation_; }

  // It holds the positions from first() up to length(). Those before have expired.
  int64_t first() const { return first_; }
  int64_t length() const { return length_; }
  int64_t held() const { return length_ - first_; }

  // The times of the points before first() and before length(); minus infinity if there is none.
  double expired_time() const { return expired_time_; }
  double last_time() const { return last_time_; }

  // Adds points, with one time each unless the clock is kNone. INVALID_ARGUMENT names the position
  // of a value out of range or of a time that does not follow the one before it, and adds nothing.
  absl::Status Append(ValuesView values, std::span<const double> times);
  absl::StatusOr<Recording> Appended(ValuesView values, std::span<const double> times) const;

  // Puts valid values into the gaps among the points from `start` on, which must be held. It leaves
  // every value that is not NaN as it is.
  void FillGaps(int64_t start, ValuesView values);

  // Lets the points before `position` expire, or all if it lies past the end.
  void Trim(int64_t position);

  // The same recording with another label and other tags. The id must stay.
  Recording WithMetadata(Metadata metadata) const;

  // Copies one channel's points from `start` on. They must all be held.
  void Read(int channel, int64_t start, std::span<double> out) const;
  Values Read(int64_t start, int count) const;
  // Empty without a clock.
  std::vector<double> ReadTimes(int64_t start, int count) const;

  // Of one channel's points in a range that is held. It reads few of a long range's points.
  Extremes ExtremesOf(int channel, PositionRange range) const;

  // These need a clock. TimeAt needs a held position. FirstAtOrAfter gives one, or else length().
  double TimeAt(int64_t position) const;
  int64_t FirstAtOrAfter(double time) const;

  // Starts to load what a copy, an append and a trim will touch. Calling it for several recordings
  // before working on them lets their cache misses overlap.
  void Prefetch() const;

  // In constant time.
  size_t MemoryBytes() const { return storage_->memory_bytes; }

 private:
  struct Block;
  struct Chunk;
  struct Tail;

  // What most appends leave as it is. It lies behind one pointer, so that a copy counts one
  // reference. It never changes once a copy shares it.
  struct Storage {
    std::shared_ptr<const Metadata> metadata;
    std::vector<std::shared_ptr<const Chunk>> chunks;  // The full ones, in order.
    std::shared_ptr<Tail> tail;  // The points after those; null if there are none.
    size_t memory_bytes = 0;
  };

  void AppendValid(ValuesView values, std::span<const double> times);
  // Adds the `count` points from `first` on, for which `tail` has the room, unless a copy has
  // claimed that.
  bool AppendTo(Tail& tail, ValuesView values, std::span<const double> times, int first, int count);
  std::shared_ptr<Tail> CopyOf(const Tail& tail) const;
  // Null for a position in the tail.
  const Chunk* ChunkAt(int64_t position) const;
  void Repack();
  void Store(Storage storage);

  std::shared_ptr<const Storage> storage_;  // Never null.
  int channels_;
  Clock clock_;
  int64_t incarnation_;
  int64_t first_;
  int64_t length_;
  double expired_time_;
  double last_time_;
};

using RecordingPtr = std::shared_ptr<const Recording>;

}  // namespace warpkin::core
