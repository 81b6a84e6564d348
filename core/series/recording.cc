#include "core/series/recording.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/series/validate.h"

namespace warpkin::core {

// A run of points. Each but the last holds ChunkPoints of them, and an append copies only the last.
struct Recording::Chunk {
  Values values;
  std::vector<double> times;
};

namespace {

int ChunkPoints(int channels) { return std::max(64, (1 << 15) / channels); }

// What is wrong with appending these points, or nothing.
std::string AppendFault(const Recording& recording, ValuesView values,
                        std::span<const double> times) {
  if (values.channels != recording.channels() || values.data.size() % values.channels != 0) {
    return absl::StrCat("has ", recording.channels(), " channels, but got ", values.data.size(),
                        " values in ", values.channels);
  }
  const size_t points = values.data.size() / values.channels;
  const int64_t start = recording.length();
  if (points > static_cast<size_t>(kMaxRecordingLength - start)) {
    return absl::StrCat("would pass the limit of ", kMaxRecordingLength, " points");
  }
  const bool timed = recording.clock() != Clock::kNone;
  if (!timed && !times.empty()) return "has no times, but the new points do";
  if (timed && times.size() != points) {
    return absl::StrCat("has times, but got ", times.size(), " of them for ", points, " points");
  }
  for (size_t i = 0; i < values.data.size(); ++i) {
    const double value = values.data[i];
    if (InRange(value) || std::isnan(value)) continue;
    return OutOfRange(value, start + static_cast<int64_t>(i % points), static_cast<int>(i / points),
                      values.channels);
  }
  double previous = timed && start > 0 ? recording.TimeAt(start - 1) : -INFINITY;
  int64_t position = start;
  for (const double time : times) {
    if (!std::isfinite(time)) return absl::StrCat("has no finite time at position ", position);
    if (time <= previous) {
      return absl::StrFormat("has the time %.16g at position %d, which does not follow %.16g", time,
                             position, previous);
    }
    previous = time;
    ++position;
  }
  return "";
}

std::vector<double> Joined(std::span<const double> head, std::span<const double> tail) {
  std::vector<double> joined(head.size() + tail.size());
  const auto after_head = std::ranges::copy(head, joined.begin()).out;
  std::ranges::copy(tail, after_head);
  return joined;
}

// `head`, followed on each channel by the `count` points of `tail` from `first` on.
Values Joined(ValuesView head, ValuesView tail, int first, int count) {
  Values joined{.channels = head.channels};
  joined.data.reserve(static_cast<size_t>(head.length() + count) * head.channels);
  for (int channel = 0; channel < head.channels; ++channel) {
    const auto earlier = head.channel(channel);
    const auto later = tail.channel(channel).subspan(first, count);
    joined.data.insert(joined.data.end(), earlier.begin(), earlier.end());
    joined.data.insert(joined.data.end(), later.begin(), later.end());
  }
  return joined;
}

}  // namespace

Recording::Recording(Metadata metadata, int channels, Clock clock)
    : metadata_(std::move(metadata)), channels_(channels), clock_(clock) {}

absl::StatusOr<Recording> Recording::Appended(ValuesView values,
                                              std::span<const double> times) const {
  if (const std::string fault = AppendFault(*this, values, times); !fault.empty()) {
    return absl::InvalidArgumentError(absl::StrCat("recording ", Quoted(metadata_.id), " ", fault));
  }
  const int capacity = ChunkPoints(channels_);
  Recording longer = *this;
  int done = 0;
  while (done < values.length()) {
    // The last chunk is replaced by a longer copy, unless it is full.
    auto old = std::make_shared<const Chunk>(Chunk{.values = {.channels = channels_}});
    if (longer.length_ % capacity != 0) {
      old = std::move(longer.chunks_.back());
      longer.chunks_.pop_back();
    }
    const int taken = std::min(capacity - old->values.length(), values.length() - done);
    Chunk chunk{.values = Joined(old->values.view(), values, done, taken)};
    if (!times.empty()) chunk.times = Joined(old->times, times.subspan(done, taken));
    longer.chunks_.push_back(std::make_shared<const Chunk>(std::move(chunk)));
    longer.length_ += taken;
    done += taken;
  }
  return longer;
}

void Recording::Read(int channel, int64_t start, std::span<double> out) const {
  const int capacity = ChunkPoints(channels_);
  while (!out.empty()) {
    const Chunk& chunk = *chunks_[start / capacity];
    const auto held = chunk.values.view().channel(channel).subspan(start % capacity);
    const size_t count = std::min(held.size(), out.size());
    std::copy_n(held.begin(), count, out.begin());
    out = out.subspan(count);
    start += static_cast<int64_t>(count);
  }
}

Values Recording::Read(int64_t start, int count) const {
  Values values{.data = std::vector<double>(static_cast<size_t>(count) * channels_),
                .channels = channels_};
  for (int channel = 0; channel < channels_; ++channel) {
    Read(channel, start,
         std::span(values.data).subspan(static_cast<size_t>(channel) * count, count));
  }
  return values;
}

double Recording::TimeAt(int64_t position) const {
  const int capacity = ChunkPoints(channels_);
  return chunks_[position / capacity]->times[position % capacity];
}

int64_t Recording::FirstAtOrAfter(double time) const {
  const auto chunk = std::ranges::partition_point(
      chunks_, [&](const auto& earlier) { return earlier->times.back() < time; });
  if (chunk == chunks_.end()) return length_;
  const std::vector<double>& times = (*chunk)->times;
  const int64_t chunk_start = (chunk - chunks_.begin()) * ChunkPoints(channels_);
  const int64_t in_chunk = std::ranges::lower_bound(times, time) - times.begin();
  return chunk_start + in_chunk;
}

Recording Recording::WithMetadata(Metadata metadata) const {
  Recording changed = *this;
  changed.metadata_ = std::move(metadata);
  return changed;
}

size_t Recording::MemoryBytes() const {
  const size_t numbers_a_point = channels_ + (clock_ == Clock::kNone ? 0 : 1);
  return core::MemoryBytes(Series{metadata_, {}}) + chunks_.size() * 2 * sizeof(Chunk) +
         static_cast<size_t>(length_) * numbers_a_point * sizeof(double);
}

}  // namespace warpkin::core
