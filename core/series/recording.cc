#include "core/series/recording.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "common/status_macros.h"
#include "core/series/extremes.h"
#include "core/series/recording_blocks.h"
#include "core/series/validate.h"

namespace warpkin::core {
namespace {

// A reference count and a heap header.
constexpr size_t kAllocationBytes = 32;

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

int64_t NewIncarnation() {
  thread_local std::mt19937_64 random = [] {
    std::random_device device;
    std::seed_seq seed{device(), device(), device(), device()};
    return std::mt19937_64(seed);
  }();
  return std::uniform_int_distribution<int64_t>(1)(random);
}

Recording::Recording(Metadata metadata, int channels, Clock clock, const RecordingOrigin& origin)
    : channels_(channels),
      clock_(clock),
      incarnation_(origin.incarnation),
      first_(origin.first),
      length_(origin.first),
      expired_time_(origin.expired_time),
      last_time_(origin.expired_time) {
  Store({.metadata = std::make_shared<const Metadata>(std::move(metadata))});
}

absl::Status Recording::Append(ValuesView values, std::span<const double> times) {
  if (const std::string fault = AppendFault(*this, values, times); !fault.empty()) {
    return absl::InvalidArgumentError(
        absl::StrCat("recording ", Quoted(metadata().id), " ", fault));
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
  if (count == 0) return;
  if (!times.empty()) last_time_ = times.back();
  const bool tail_stays_open = storage_->tail && length_ + count < storage_->tail->block.end();
  if (tail_stays_open && AppendTo(*storage_->tail, values, times, 0, count)) return;

  const int64_t held_before = held();
  Storage storage = *storage_;
  std::shared_ptr<Tail>& tail = storage.tail;
  for (int done = 0; done < count;) {
    if (!tail) {
      const int capacity = ChunkCapacity(held_before, count - done, channels_);
      tail = std::make_shared<Tail>(Block(length_, capacity, channels_), clock_, length_);
    }
    const int taken = std::min(count - done, static_cast<int>(tail->block.end() - length_));
    while (!AppendTo(*tail, values, times, done, taken)) tail = CopyOf(*tail);
    done += taken;
    if (length_ < tail->block.end()) break;
    storage.chunks.push_back(
        std::make_shared<const Chunk>(tail->block, PackedTimes(tail->times), channels_));
    tail = nullptr;
  }
  Store(std::move(storage));
}

bool Recording::AppendTo(Tail& tail, ValuesView values, std::span<const double> times, int first,
                         int count) {
  int64_t expected = length_;
  if (!tail.claimed.compare_exchange_strong(expected, length_ + count)) return false;
  for (int channel = 0; channel < channels_; ++channel) {
    std::copy_n(&values.channel(channel)[first], count, tail.block.At(channel, length_));
  }
  if (!times.empty()) std::copy_n(&times[first], count, &tail.times[length_ - tail.block.start]);
  length_ += count;
  return true;
}

std::shared_ptr<Recording::Tail> Recording::CopyOf(const Tail& tail) const {
  auto copy = std::make_shared<Tail>(tail.block.CopyUpTo(length_, channels_), clock_, length_);
  if (clock_ != Clock::kNone) {
    std::copy_n(tail.times.begin(), length_ - tail.block.start, copy->times.begin());
  }
  return copy;
}

void Recording::FillGaps(int64_t start, ValuesView values) {
  const int64_t end = start + values.length();
  Storage storage = *storage_;
  for (std::shared_ptr<const Chunk>& chunk : storage.chunks) {
    if (chunk->block.end() <= start || chunk->block.start >= end) continue;
    const Block filled = chunk->block.CopyUpTo(chunk->block.end(), channels_);
    filled.FillGaps(start, values);
    chunk = std::make_shared<const Chunk>(filled, chunk->times, channels_);
  }
  if (storage.tail && end > storage.tail->block.start) {
    storage.tail = CopyOf(*storage.tail);
    storage.tail->block.FillGaps(start, values);
  }
  Store(std::move(storage));
}

void Recording::Trim(int64_t position) {
  position = std::min(position, length_);
  if (position <= first_) return;
  if (clock_ != Clock::kNone) expired_time_ = TimeAt(position - 1);
  first_ = position;
  const auto expired = [&](const auto& chunk) { return chunk->block.end() <= first_; };
  if (!storage_->chunks.empty() && expired(storage_->chunks.front())) {
    Storage storage = *storage_;
    std::erase_if(storage.chunks, expired);
    Store(std::move(storage));
  }
  const auto& chunks = storage_->chunks;
  if (chunks.empty() && !storage_->tail) return;
  // A large block must not stay for the sake of a few points.
  constexpr int64_t kValuesToWaste = 256;
  const Block& oldest = chunks.empty() ? storage_->tail->block : chunks.front()->block;
  const int64_t unused = std::max(first_ - oldest.start, oldest.capacity - 2 * held());
  if (unused > std::max(held() / 4, kValuesToWaste / channels_)) Repack();
}

// The new chunks are small enough that none of them needs this again.
void Recording::Repack() {
  const Recording old = *this;
  Store({.metadata = storage_->metadata});
  length_ = first_;
  const int64_t step = ChunkCapacity(old.held(), 1, channels_);
  while (length_ < old.length_) {
    const auto count = static_cast<int>(std::min(step, old.length_ - length_));
    AppendValid(old.Read(length_, count).view(), old.ReadTimes(length_, count));
  }
}

Recording Recording::WithMetadata(Metadata metadata) const {
  Storage storage = *storage_;
  storage.metadata = std::make_shared<const Metadata>(std::move(metadata));
  Recording copy = *this;
  copy.Store(std::move(storage));
  return copy;
}

const Recording::Chunk* Recording::ChunkAt(int64_t position) const {
  if (storage_->tail && position >= storage_->tail->block.start) return nullptr;
  const auto& chunks = storage_->chunks;
  const auto earlier = [&](const auto& chunk) { return chunk->block.end() <= position; };
  if (!earlier(chunks.front())) return chunks.front().get();  // Where retention looks each time.
  return std::ranges::partition_point(chunks, earlier)->get();
}

void Recording::Read(int channel, int64_t start, std::span<double> out) const {
  while (!out.empty()) {
    const Chunk* const chunk = ChunkAt(start);
    const Block& block = chunk != nullptr ? chunk->block : storage_->tail->block;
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
    if (chunk == nullptr || position == chunk->block.end()) chunk = ChunkAt(position);
    times[i] = chunk != nullptr ? chunk->TimeAt(position) : storage_->tail->TimeAt(position);
  }
  return times;
}

Extremes Recording::ExtremesOf(int channel, PositionRange range) const {
  Extremes extremes;
  for (int64_t at = range.start; at < range.end;) {
    const Chunk* const chunk = ChunkAt(at);
    if (chunk == nullptr) {
      extremes.Add(std::span(storage_->tail->block.At(channel, at), range.end - at));
      break;
    }
    const int64_t end = std::min(range.end, chunk->block.end());
    chunk->AddExtremes(channel, {at, end}, extremes);
    at = end;
  }
  return extremes;
}

double Recording::TimeAt(int64_t position) const {
  const Chunk* const chunk = ChunkAt(position);
  return chunk != nullptr ? chunk->TimeAt(position) : storage_->tail->TimeAt(position);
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

void Recording::Prefetch() const {
  __builtin_prefetch(storage_->metadata.get());
  if (!storage_->chunks.empty()) storage_->chunks.front()->times.Prefetch();
  const Tail* const tail = storage_->tail.get();
  if (tail == nullptr) return;
  __builtin_prefetch(tail->block.At(0, length_));
  if (clock_ != Clock::kNone) __builtin_prefetch(&tail->times[length_ - tail->block.start]);
}

void Recording::Store(Storage storage) {
  const auto block_bytes = [&](const Block& block) {
    return static_cast<size_t>(block.capacity) * channels_ * sizeof(double) + 3 * kAllocationBytes;
  };
  size_t bytes = sizeof(Recording) + sizeof(Storage) + 2 * kAllocationBytes +
                 core::MemoryBytes(Series{*storage.metadata, {}});
  for (const auto& chunk : storage.chunks) {
    bytes += sizeof(chunk) + sizeof(Chunk) + block_bytes(chunk->block) + chunk->times.HeapBytes() +
             chunk->runs.size() * sizeof(Extremes);
  }
  if (const Tail* const tail = storage.tail.get()) {
    bytes += sizeof(Tail) + block_bytes(tail->block) + tail->times.size() * sizeof(double);
  }
  storage.memory_bytes = bytes;
  storage.chunks.shrink_to_fit();
  storage_ = std::make_shared<const Storage>(std::move(storage));
}

}  // namespace warpkin::core
