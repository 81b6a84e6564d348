#include "core/series/packed_times.h"

#include <algorithm>
#include <bit>
#include <iterator>

namespace warpkin::core {
namespace {

constexpr uint64_t kSignBit = uint64_t{1} << 63U;
constexpr uint64_t kWordBits = 64;

// Fewer even times than this do not pay for a run of their own.
constexpr size_t kLeastEvenRun = 8;
// Uneven times stray ever further from a line, so their runs are cut at about this length.
constexpr size_t kUnevenRun = 128;

// An integer that rises with the time.
uint64_t KeyOf(double time) {
  const auto bits = std::bit_cast<uint64_t>(time);
  return bits >= kSignBit ? ~bits : bits + kSignBit;
}

double TimeOf(uint64_t key) {
  return std::bit_cast<double>(key >= kSignBit ? key - kSignBit : ~key);
}

// How many of the first times are evenly spaced, but for rounding.
size_t EvenPrefix(std::span<const double> times) {
  constexpr uint64_t kRounding = 4;
  const auto step_to = [&](size_t i) { return KeyOf(times[i]) - KeyOf(times[i - 1]); };
  size_t count = std::min<size_t>(times.size(), 2);
  while (count < times.size() && step_to(count) - step_to(1) + kRounding <= 2 * kRounding) ++count;
  return count;
}

size_t RunLength(std::span<const double> times) {
  size_t count = EvenPrefix(times);
  if (count >= kLeastEvenRun) return count;
  for (; count < std::min(times.size(), kUnevenRun); ++count) {
    const auto ahead = times.subspan(count, std::min(kLeastEvenRun, times.size() - count));
    if (EvenPrefix(ahead) == kLeastEvenRun) break;
  }
  return count;
}

}  // namespace

PackedTimes::PackedTimes(std::span<const double> times) {
  for (size_t first = 0; first < times.size();) {
    const size_t count = RunLength(times.subspan(first));
    AddRun(times.subspan(first, count), first);
    first += count;
  }
  runs_.shrink_to_fit();
  residuals_.shrink_to_fit();
}

void PackedTimes::AddRun(std::span<const double> times, size_t first) {
  const uint64_t steps = std::max<size_t>(times.size() - 1, 1);
  const uint64_t rise = KeyOf(times.back()) - KeyOf(times.front());
  Run run{.base = KeyOf(times.front()),
          .step = rise / steps,
          .step_fraction = static_cast<uint32_t>(((rise % steps) << 32U) / steps),
          .first = static_cast<int32_t>(first),
          .first_word = static_cast<uint32_t>(residuals_.size())};
  int64_t least = 0;
  int64_t most = 0;
  for (size_t i = 0; i < times.size(); ++i) {
    const auto above = static_cast<int64_t>(KeyOf(times[i]) - run.LineAt(i));
    least = std::min(least, above);
    most = std::max(most, above);
  }
  run.base += static_cast<uint64_t>(least);
  run.width = std::bit_width(static_cast<uint64_t>(most) - static_cast<uint64_t>(least));
  runs_.push_back(run);
  if (run.width == 0) return;

  residuals_.resize(run.first_word + (times.size() * run.width + kWordBits - 1) / kWordBits);
  for (size_t i = 0; i < times.size(); ++i) {
    const uint64_t residual = KeyOf(times[i]) - run.LineAt(i);
    const size_t word = run.first_word + i * run.width / kWordBits;
    const uint64_t shift = i * run.width % kWordBits;
    residuals_[word] |= residual << shift;
    if (shift + run.width > kWordBits) residuals_[word + 1] |= residual >> (kWordBits - shift);
  }
}

double PackedTimes::operator[](int index) const {
  const Run& run = *std::prev(std::ranges::upper_bound(runs_, index, {}, &Run::first));
  const auto i = static_cast<uint64_t>(index - run.first);
  if (run.width == 0) return TimeOf(run.LineAt(i));
  const size_t word = run.first_word + i * run.width / kWordBits;
  const uint64_t shift = i * run.width % kWordBits;
  uint64_t residual = residuals_[word] >> shift;
  if (shift + run.width > kWordBits) residual |= residuals_[word + 1] << (kWordBits - shift);
  const uint64_t mask = ~uint64_t{0} >> (kWordBits - run.width);
  return TimeOf(run.LineAt(i) + (residual & mask));
}

size_t PackedTimes::HeapBytes() const {
  return runs_.capacity() * sizeof(Run) + residuals_.capacity() * sizeof(uint64_t);
}

}  // namespace warpkin::core
