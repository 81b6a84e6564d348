#include "core/mining/period.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <functional>
#include <numbers>
#include <numeric>
#include <utility>
#include <vector>

#include "common/status_macros.h"
#include "core/mining/items.h"
#include "core/series/validate.h"

namespace warpkin::core {
namespace {

constexpr int kSampledPoints = 1 << 17;
constexpr int kSampledChannels = 8;
constexpr int kLeastCycles = 3;
// A period has at least this correlation, which also lies so far above that at some shorter lag.
constexpr double kLeastCorrelation = 0.2;
// Multiples of the period do about as well, so the first lag this close to the best one wins.
constexpr double kShareOfBest = 0.8;
constexpr int kShortestLength = 8;
constexpr int kLengthWithoutPeriod = 100;

using Spectrum = std::vector<std::complex<double>>;

// The discrete Fourier transform in place, for a size that is a power of two.
absl::Status Transform(Spectrum& values, Job& job) {
  const size_t size = values.size();
  for (size_t i = 1, reversed = 0; i < size; ++i) {
    size_t bit = size / 2;
    for (; (reversed & bit) != 0; bit /= 2) reversed ^= bit;
    reversed ^= bit;
    if (i < reversed) std::swap(values[i], values[reversed]);
  }
  for (size_t half = 1; half < size; half *= 2) {
    const std::complex<double> turn =
        std::polar(1.0, -std::numbers::pi / static_cast<double>(half));
    for (size_t first = 0; first < size; first += 2 * half) {
      std::complex<double> factor = 1;
      for (size_t i = first; i < first + half; ++i, factor *= turn) {
        const std::complex<double> odd = values[i + half] * factor;
        values[i + half] = values[i] - odd;
        values[i] += odd;
      }
    }
    WK_RETURN_IF_ERROR(job.Poll());
  }
  return absl::OkStatus();
}

// Adds the autocorrelation of points, less their linear trend, times their number. Returns that
// weight, which is 0 for a straight line.
absl::StatusOr<double> AddAutocorrelation(ValuesView points, std::span<double> sums, Job& job) {
  const std::vector<double> z = Prepare(points, points.length(), Normalize::kZ).data;
  const auto count = static_cast<double>(z.size());
  const auto time = [&](size_t i) { return static_cast<double>(i) - (count - 1) / 2; };
  double slope = 0;
  for (size_t i = 0; i < z.size(); ++i) slope += z[i] * time(i);
  slope /= count * (count * count - 1) / 12;
  Spectrum spectrum(std::bit_ceil(2 * z.size()));
  double energy = 0;
  for (size_t i = 0; i < z.size(); ++i) {
    spectrum[i] = z[i] - slope * time(i);
    energy += std::norm(spectrum[i]);
  }
  if (energy < 1e-12 * count) return 0;
  WK_RETURN_IF_ERROR(Transform(spectrum, job));
  for (std::complex<double>& value : spectrum) value = std::norm(value);
  WK_RETURN_IF_ERROR(Transform(spectrum, job));
  for (size_t lag = 0; lag < std::min(sums.size(), z.size()); ++lag) {
    sums[lag] += count * spectrum[lag].real() / spectrum[0].real();
  }
  return count;
}

// 0 if there is none. `points` is how many the correlations are from.
int PeriodOf(std::span<const double> correlations, double points) {
  const double least = std::max(kLeastCorrelation, 4 / std::sqrt(points));
  std::vector<size_t> peaks;
  double lowest = 1;
  double best = 0;
  for (size_t lag = 1; lag + 1 < correlations.size(); ++lag) {
    const double value = correlations[lag];
    lowest = std::min(lowest, value);
    if (value < correlations[lag - 1] || value < correlations[lag + 1]) continue;
    if (value < least || value - lowest < least) continue;
    peaks.push_back(lag);
    best = std::max(best, value);
  }
  const auto first = std::ranges::find_if(
      peaks, [&](size_t lag) { return correlations[lag] >= kShareOfBest * best; });
  if (first == peaks.end()) return 0;
  // Noise puts small peaks on the slope of a broad one.
  const auto end = std::ranges::upper_bound(peaks, *first + *first / 3);
  const auto lower = [&](size_t a, size_t b) { return correlations[a] < correlations[b]; };
  return static_cast<int>(*std::max_element(first, end, lower));
}

}  // namespace

absl::StatusOr<SuggestedLength> SuggestLength(const RecordingSet& recordings, const Filter& filter,
                                              const SearchRange& range, Job& job) {
  WK_RETURN_IF_ERROR(ValidateRange(range));
  WK_ASSIGN_OR_RETURN(const Items items,
                      Items::Select(recordings, {filter, range, kMinItemLength}, job));
  std::vector<ItemRun> runs(std::min<size_t>(items.runs().size(), kSampledPoints / kMinItemLength));
  const auto longest_first = [](const ItemRun& run) { return std::pair(-run.count, run.first); };
  std::ranges::partial_sort_copy(items.runs(), runs, {}, longest_first, longest_first);
  const auto points_of = [](const ItemRun& run) { return run.count + kMinItemLength - 1; };
  const int longest = points_of(runs.front());

  std::vector<double> correlations(std::min(longest, kSampledPoints) / kLeastCycles + 2);
  double weight = 0;
  int left = kSampledPoints;
  for (const ItemRun& run : runs) {
    if (left < kMinItemLength) break;
    std::vector<double> points(std::min(points_of(run), left));
    left -= static_cast<int>(points.size());
    const int64_t start = run.start + (points_of(run) - std::ssize(points)) / 2;
    for (int channel = 0; channel < std::min(items.channels(), kSampledChannels); ++channel) {
      run.recording->Read(channel, start, points);
      WK_ASSIGN_OR_RETURN(const double added, AddAutocorrelation({points}, correlations, job));
      weight += added;
    }
  }
  for (double& sum : correlations) sum /= std::max(weight, 1.0);

  SuggestedLength result{.period = PeriodOf(correlations, std::max(weight, 1.0))};
  if (result.period > 0) {
    result.correlation = std::min(correlations[result.period], 1.0);
    result.length = (kShortestLength + result.period - 1) / result.period * result.period;
  } else {
    const auto share = static_cast<int>(std::min<size_t>(items.size() / 20, kLengthWithoutPeriod));
    result.length = std::max(share, kShortestLength);
  }
  const int most = std::min(longest / 2, static_cast<int>(kMaxValues) / items.channels());
  result.length = std::max(std::min(result.length, most), kMinItemLength);
  return result;
}

}  // namespace warpkin::core
