#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/series/series.h"

namespace warpkin::core {

inline constexpr int64_t kMaxRecordingLength = 1'000'000'000;

// What a recording's times mean.
enum class Clock : uint8_t {
  kNone,     // It has no times.
  kNumbers,  // The user's own unit.
  kUtc,      // Seconds since 1970-01-01T00:00:00Z.
};

// A long series that can be appended to. NaN marks a gap. Immutable and cheap to copy: an append
// makes a new recording that shares the old one's points.
class Recording {
 public:
  Recording(Metadata metadata, int channels, Clock clock);

  const Metadata& metadata() const { return metadata_; }
  int channels() const { return channels_; }
  Clock clock() const { return clock_; }
  int64_t length() const { return length_; }

  // Adds points, with one time each unless the clock is kNone. INVALID_ARGUMENT names the position
  // of a value out of range or of a time that does not follow the one before it.
  absl::StatusOr<Recording> Appended(ValuesView values, std::span<const double> times) const;

  // The same points under another label and tags.
  Recording WithMetadata(Metadata metadata) const;

  // Copies one channel's points from `start` on. The range must lie within the recording.
  void Read(int channel, int64_t start, std::span<double> out) const;
  Values Read(int64_t start, int count) const;

  // These need a clock. FirstAtOrAfter gives length() if every point is earlier.
  double TimeAt(int64_t position) const;
  int64_t FirstAtOrAfter(double time) const;

  size_t MemoryBytes() const;

 private:
  struct Chunk;

  Metadata metadata_;
  int channels_;
  Clock clock_;
  int64_t length_ = 0;
  std::vector<std::shared_ptr<const Chunk>> chunks_;
};

using RecordingPtr = std::shared_ptr<const Recording>;

}  // namespace warpkin::core
