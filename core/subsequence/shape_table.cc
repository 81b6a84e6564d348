#include "core/subsequence/shape_table.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace warpkin::core {
namespace {

constexpr uint64_t kHashBase = 0x9E3779B97F4A7C15;
constexpr size_t kMostSteps = size_t{1} << 18U;
constexpr size_t kLeastRunsHeld = 8;
constexpr size_t kCandidatesPerFingerprint = 16;
constexpr int kPointsPerFingerprint = 8;

// A polynomial hash with one more word. The word is folded, as the low half of a double is often 0.
uint64_t Extended(uint64_t hash, uint64_t word) {
  return (hash + (word ^ (word >> 32U))) * kHashBase;
}

}  // namespace

ShapeTable::ShapeTable(int width, int channels, Normalize normalize)
    : width_(width),
      differences_(normalize != Normalize::kNone),
      steps_in_channel_(differences_ ? width - 1 : width),
      steps_in_shape_(static_cast<size_t>(steps_in_channel_) * channels) {
  uint64_t power = kHashBase;
  for (size_t rest = steps_in_shape_; rest > 0; rest /= 2) {
    if (rest % 2 == 1) hash_shift_ *= power;
    power *= power;
  }
}

// Never 0.
uint32_t ShapeTable::Fingerprint(ValuesView values, int position) const {
  const auto length = static_cast<size_t>(values.length());
  uint64_t hash = 0;
  int channel = 0;
  for (int i = 1; i <= kPointsPerFingerprint; ++i) {
    const double* points = &values.data[channel * length + position];
    const double origin = differences_ ? points[0] : 0;
    const double value = points[i * (width_ - 1) / kPointsPerFingerprint] - origin;
    hash = Extended(hash, std::bit_cast<uint64_t>(value));
    channel = channel + 1 == values.channels ? 0 : channel + 1;
  }
  return static_cast<uint32_t>(hash >> 32U) | 1U;
}

bool ShapeTable::SeemsToRepeat(ValuesView values, int first,
                               std::span<const Candidate> candidates) {
  for (size_t i = 0; i < candidates.size(); i += kCandidatesPerFingerprint) {
    const uint32_t fingerprint = Fingerprint(values, first + candidates[i].index);
    uint32_t& slot = fingerprints_[fingerprint >> 24U];
    if (std::exchange(slot, fingerprint) == fingerprint) return true;
  }
  return false;
}

// Appends `count` steps of each channel, and hashes them.
void ShapeTable::AppendSteps(ValuesView values, int first, int count) {
  const size_t begin = steps_.size();
  const auto channels = static_cast<size_t>(values.channels);
  steps_.resize(begin + count * channels);
  const std::span<Step> steps = std::span(steps_).subspan(begin);
  for (int channel = 0; channel < values.channels; ++channel) {
    const std::span<const double> points = values.channel(channel).subspan(first);
    for (int i = 0; i < count; ++i) {
      const double to = differences_ ? points[i + 1] : points[i];
      const double from = differences_ ? points[i] : 0;
      // Knuth's TwoSum gives what rounding took from the difference.
      const double rounded = to - from;
      const double from_part = to - rounded;
      const double error = (to - (rounded + from_part)) + (from_part - from);
      steps[i * channels + channel] = {.rounded = rounded, .error = error};
    }
  }
  hashes_.resize(steps.size() + 1);
  uint64_t hash = 0;
  for (size_t i = 0; i < steps.size(); ++i) {
    const uint64_t bits =
        std::bit_cast<uint64_t>(steps[i].rounded) + 3 * std::bit_cast<uint64_t>(steps[i].error);
    hash = Extended(hash, bits);
    hashes_[i + 1] = hash;
  }
}

bool ShapeTable::SameSteps(size_t at, size_t earlier) {
  if (at - earlier != lag_ || same_until_ < at) {
    lag_ = at - earlier;
    same_until_ = at;
  }
  const size_t end = at + steps_in_shape_;
  while (same_until_ < end && steps_[same_until_] == steps_[same_until_ - lag_]) ++same_until_;
  return same_until_ == end;
}

uint32_t ShapeTable::ShapeAt(size_t at, uint64_t hash) {
  const auto [entry, is_new] = by_hash_.try_emplace(hash);
  if (!is_new) {
    Shape& shape = shapes_[entry->second];
    if (SameSteps(at, shape.last_run == run_ ? shape.last_met : shape.first_met)) {
      shape.last_met = at;
      shape.last_run = run_;
      return entry->second;
    }
  }
  entry->second = static_cast<uint32_t>(shapes_.size());
  shapes_.push_back({.first_met = at, .last_met = at, .last_run = run_});
  return entry->second;
}

void ShapeTable::Identify(ValuesView values, int first, std::span<const Candidate> candidates,
                          std::vector<uint32_t>& shapes) {
  const size_t old_steps = steps_.size();
  const size_t old_shapes = shapes_.size();
  const int lowest = candidates.front().index;
  AppendSteps(values, first + lowest, candidates.back().index - lowest + steps_in_channel_);
  ++run_;
  same_until_ = 0;
  shapes.resize(candidates.size());
  for (size_t i = 0; i < candidates.size(); ++i) {
    const size_t at = static_cast<size_t>(candidates[i].index - lowest) * values.channels;
    const uint64_t hash = hashes_[at + steps_in_shape_] - hashes_[at] * hash_shift_;
    shapes[i] = ShapeAt(old_steps + at, hash);
  }
  if (shapes_.size() == old_shapes) steps_.resize(old_steps);
}

bool ShapeTable::full() const {
  return steps_.size() > std::max(kMostSteps, kLeastRunsHeld * steps_in_shape_);
}

void ShapeTable::Clear() {
  steps_.clear();
  shapes_.clear();
  by_hash_.clear();
}

}  // namespace warpkin::core
