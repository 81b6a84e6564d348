#include "core/series/recording.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <optional>
#include <random>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "common/status_macros.h"
#include "core/series/extremes.h"
#include "core/series/packed_times.h"
#include "core/series/validate.h"

namespace warpkin::core {
namespace {

// A reference count and a heap header.
constexpr size_t kAllocationBytes = 32;

// Room for `capacity` points from the position `start` on, shaped [channel][time].
struct Block {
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

// A full block keeps the extremes of each whole run of this many points, shaped [channel][run].
constexpr int kRunPoints = 512;

std::vector<Extremes> RunsOf(const Block& block, int channels) {
  std::vector<Extremes> runs(static_cast<size_t>(block.capacity / kRunPoints) * channels);
  auto run = runs.begin();
  for (int channel = 0; channel < channels; ++channel) {
    for (int64_t at = block.start; at + kRunPoints <= block.end(); at += kRunPoints) {
      (run++)->Add(std::span(block.At(channel, at), kRunPoints));
    }
  }
  return runs;
}

// The points of a new chunk. The room to spare is a small part of what is held, since a recording
// may never grow again.
int ChunkCapacity(int64_t held, int needed, int channels) {
  const int64_t values_held = held * channels;
  const int64_t values = std::max(std::clamp<int64_t>(values_held, 16, 256), values_held / 16);
  const int64_t most = std::max(64, (1 << 15) / channels);
  return static_cast<int>(std::min(std::max<int64_t>(values / channels, needed), most));
}

// What is wrong with appending these points, or nothing.
std::string AppendFault(const Recording& recording, ValuesView values,
                        std::span<const double> times) {
  if (values.channels != recording.channels() || values.data.size() % values.channels != 0) {
    return absl::StrCat("has ", recording.channels(), " channels, but got ", values.data.size(),
                        " values in ", values.channels);
  }
  const size_t points = values.data.size() / values.channels;
  const int64_t start = recording.length();
  if (points > static_cast<size_t>(kMaxRecordingLength - recording.held())) {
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
  double previous = recording.last_time();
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
  return {};
}

}  // namespace

// A full block. It never changes.
struct Recording::Chunk {
  Block block;
  PackedTimes times;
  std::vector<Extremes> runs;
};

// The block that appends go into. Copies of a recording share it, and each reads only up to its own
// length. The first copy to claim the room after that writes there; any other takes a tail of its
// own.
struct Recording::Tail {
  Tail(Block room, Clock clock, int64_t length)
      : block(std::move(room)),
        times(clock == Clock::kNone ? 0 : block.capacity),
        claimed(length) {}

  Block block;
  std::vector<double> times;
  std::atomic<int64_t> claimed;  // The position after the last that any copy has written.
};

int64_t NewIncarnation() {
  thread_local std::mt19937_64 random = [] {
    std::random_device device;
    std::seed_seq seed{device(), device(), device(), device()};
    return std::mt19937_64(seed);
  }();
  return std::uniform_int_distribution<int64_t>(1)(random);
}

Recording::Recording(Metadata metadata, int channels, Clock clock, const RecordingOrigin& origin)
    : metadata_(std::make_shared<const Metadata>(std::move(metadata))),
      chunks_(std::make_shared<const Chunks>()),
      channels_(channels),
      clock_(clock),
      incarnation_(origin.incarnation),
      first_(origin.first),
      length_(origin.first),
      expired_time_(origin.expired_time),
      last_time_(origin.expired_time) {
  CountMemory();
}

absl::Status Recording::Append(ValuesView values, std::span<const double> times) {
  if (const std::string fault = AppendFault(*this, values, times); !fault.empty()) {
    return absl::InvalidArgumentError(
        absl::StrCat("recording ", Quoted(metadata_->id), " ", fault));
  }
  AppendValid(values, times);
  return absl::OkStatus();
}

absl::StatusOr<Recording> Recording::Appended(ValuesView values,
                                              std::span<const double> times) const {
  Recording longer = *this;
  WK_RETURN_IF_ERROR(longer.Append(values, times));
  return longer;
}

void Recording::AppendValid(ValuesView values, std::span<const double> times) {
  const int count = values.length();
  const int64_t held_before = held();
  const bool had_tail = tail_ != nullptr;
  std::optional<Chunks> more_chunks;
  for (int done = 0; done < count;) {
    if (!tail_) {
      const int capacity = ChunkCapacity(held_before, count - done, channels_);
      tail_ = std::make_shared<Tail>(Block(length_, capacity, channels_), clock_, length_);
    }
    const int taken = std::min(count - done, static_cast<int>(tail_->block.end() - length_));
    while (!ClaimTail(taken)) CopyTail();
    const Block& block = tail_->block;
    for (int channel = 0; channel < channels_; ++channel) {
      std::copy_n(&values.data[static_cast<size_t>(channel) * count + done], taken,
                  block.At(channel, length_));
    }
    if (!times.empty()) std::copy_n(&times[done], taken, &tail_->times[length_ - block.start]);
    length_ += taken;
    done += taken;
    if (length_ < block.end()) break;
    if (!more_chunks) more_chunks = *chunks_;
    more_chunks->push_back(std::make_shared<const Chunk>(
        Chunk{block, PackedTimes(tail_->times), RunsOf(block, channels_)}));
    tail_ = nullptr;
  }
  if (!times.empty()) last_time_ = times.back();
  const bool has_new_blocks = more_chunks || !had_tail;
  if (more_chunks) {
    more_chunks->shrink_to_fit();
    chunks_ = std::make_shared<const Chunks>(*std::move(more_chunks));
  }
  if (has_new_blocks) CountMemory();
}

bool Recording::ClaimTail(int count) {
  int64_t expected = length_;
  return tail_->claimed.compare_exchange_strong(expected, length_ + count);
}

void Recording::CopyTail() {
  auto copy = std::make_shared<Tail>(tail_->block.CopyUpTo(length_, channels_), clock_, length_);
  if (clock_ != Clock::kNone) {
    std::copy_n(tail_->times.begin(), length_ - tail_->block.start, copy->times.begin());
  }
  tail_ = std::move(copy);
}

void Recording::FillGaps(int64_t start, ValuesView values) {
  const int64_t end = start + values.length();
  if (!tail_ || start < tail_->block.start) {
    Chunks chunks = *chunks_;
    for (size_t i = ChunkIndexAt(start); i < chunks.size() && chunks[i]->block.start < end; ++i) {
      const Chunk& old = *chunks[i];
      Chunk filled{old.block.CopyUpTo(old.block.end(), channels_), old.times};
      filled.block.FillGaps(start, values);
      filled.runs = RunsOf(filled.block, channels_);
      chunks[i] = std::make_shared<const Chunk>(std::move(filled));
    }
    chunks_ = std::make_shared<const Chunks>(std::move(chunks));
  }
  if (tail_ && end > tail_->block.start) {
    CopyTail();
    tail_->block.FillGaps(start, values);
  }
}

void Recording::Trim(int64_t position) {
  position = std::min(position, length_);
  if (position <= first_) return;
  if (clock_ != Clock::kNone) expired_time_ = TimeAt(position - 1);
  first_ = position;
  const auto expired = [&](const auto& chunk) { return chunk->block.end() <= first_; };
  if (const auto kept = std::ranges::find_if_not(*chunks_, expired); kept != chunks_->begin()) {
    chunks_ = std::make_shared<const Chunks>(kept, chunks_->end());
    CountMemory();
  }
  if (chunks_->empty() && !tail_) return;
  // A large block must not stay for the sake of a few points.
  constexpr int64_t kValuesToWaste = 256;
  const Block& oldest = chunks_->empty() ? tail_->block : chunks_->front()->block;
  const int64_t unused = std::max(first_ - oldest.start, oldest.capacity - 2 * held());
  if (unused > std::max(held() / 4, kValuesToWaste / channels_)) Repack();
}

// The new chunks are small enough that none of them needs this again.
void Recording::Repack() {
  const Recording old = *this;
  chunks_ = std::make_shared<const Chunks>();
  tail_ = nullptr;
  length_ = first_;
  CountMemory();
  const int64_t step = ChunkCapacity(old.held(), 1, channels_);
  while (length_ < old.length_) {
    const auto count = static_cast<int>(std::min(step, old.length_ - length_));
    AppendValid(old.Read(length_, count).view(), old.ReadTimes(length_, count));
  }
}

Recording Recording::WithMetadata(Metadata metadata) const {
  Recording copy = *this;
  copy.metadata_ = std::make_shared<const Metadata>(std::move(metadata));
  copy.CountMemory();
  return copy;
}

size_t Recording::ChunkIndexAt(int64_t position) const {
  if (position < chunks_->front()->block.end()) return 0;  // Where retention looks at each append.
  const auto earlier = [&](const auto& chunk) { return chunk->block.end() <= position; };
  return std::ranges::partition_point(*chunks_, earlier) - chunks_->begin();
}

void Recording::Read(int channel, int64_t start, std::span<double> out) const {
  while (!out.empty()) {
    const bool in_tail = tail_ && start >= tail_->block.start;
    const Block& block = in_tail ? tail_->block : (*chunks_)[ChunkIndexAt(start)]->block;
    const int64_t count = std::min(block.end() - start, std::ssize(out));
    std::copy_n(block.At(channel, start), count, out.begin());
    out = out.subspan(count);
    start += count;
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

std::vector<double> Recording::ReadTimes(int64_t start, int count) const {
  if (clock_ == Clock::kNone) return {};
  std::vector<double> times(count);
  const Chunk* chunk = nullptr;
  for (int i = 0; i < count; ++i) {
    const int64_t position = start + i;
    if (tail_ && position >= tail_->block.start) {
      times[i] = TimeAt(position);
      continue;
    }
    if (chunk == nullptr || position == chunk->block.end()) {
      chunk = (*chunks_)[ChunkIndexAt(position)].get();
    }
    times[i] = chunk->times[static_cast<int>(position - chunk->block.start)];
  }
  return times;
}

Extremes Recording::ExtremesOf(int channel, PositionRange range) const {
  Extremes extremes;
  int64_t at = range.start;
  while (at < range.end && !(tail_ && at >= tail_->block.start)) {
    const Chunk& chunk = *(*chunks_)[ChunkIndexAt(at)];
    const Block& block = chunk.block;
    for (const int64_t end = std::min(range.end, block.end()); at < end;) {
      const int64_t run = (at - block.start) / kRunPoints;
      const int64_t count = std::min(end, block.start + (run + 1) * kRunPoints) - at;
      if (count == kRunPoints) {
        extremes.Add(chunk.runs[channel * (block.capacity / kRunPoints) + run]);
      } else {
        extremes.Add(std::span(block.At(channel, at), count));
      }
      at += count;
    }
  }
  if (at < range.end) extremes.Add(std::span(tail_->block.At(channel, at), range.end - at));
  return extremes;
}

double Recording::TimeAt(int64_t position) const {
  if (tail_ && position >= tail_->block.start) return tail_->times[position - tail_->block.start];
  const Chunk& chunk = *(*chunks_)[ChunkIndexAt(position)];
  return chunk.times[static_cast<int>(position - chunk.block.start)];
}

int64_t Recording::FirstAtOrAfter(double time) const {
  if (time > last_time_) return length_;
  // Retention moves by a point or two at a time, so those are tried first.
  int64_t low = first_;
  for (; low < std::min(first_ + 2, length_); ++low) {
    if (TimeAt(low) >= time) return low;
  }
  for (int64_t high = length_; low < high;) {
    const int64_t middle = low + (high - low) / 2;
    if (TimeAt(middle) < time) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

void Recording::CountMemory() {
  const auto block_bytes = [&](const Block& block) {
    return static_cast<size_t>(block.capacity) * channels_ * sizeof(double) + 3 * kAllocationBytes;
  };
  memory_bytes_ = sizeof(Recording) + sizeof(Chunks) + 2 * kAllocationBytes +
                  core::MemoryBytes(Series{*metadata_, {}});
  for (const auto& chunk : *chunks_) {
    memory_bytes_ += sizeof(chunk) + sizeof(Chunk) + block_bytes(chunk->block) +
                     chunk->times.HeapBytes() + chunk->runs.size() * sizeof(Extremes);
  }
  if (!tail_) return;
  memory_bytes_ += sizeof(Tail) + block_bytes(tail_->block) + tail_->times.size() * sizeof(double);
}

}  // namespace warpkin::core
