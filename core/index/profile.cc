#include "core/index/profile.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "common/status_macros.h"

namespace warpkin::core {
namespace {

constexpr int kClassesPerDoubledLength = 3;
// Class 0 suits z-normalised series: magnitudes from 0.5 to 32, and ranges from 0.5 to 128.
constexpr int kBitsPerMagnitudeClass = 6;
constexpr int kBitsPerRangeClass = 8;
constexpr size_t kDimensions = std::tuple_size_v<decltype(Profile::shape)>;

int ClassOf(double size, int bits_per_class) {
  const double bits = size > 0 ? std::logb(std::max(size, 1e-140)) + 1 : 0;
  return static_cast<int>(std::floor(bits / bits_per_class));
}

void Describe(std::span<const double> prepared, Profile& profile) {
  Extent whole{prepared[0], prepared[0]};
  double range = 0;
  for (size_t at = 0; at < prepared.size(); at += profile.length) {
    const Extent extent =
        profile.extents.emplace_back(ExtentOf(prepared.subspan(at, profile.length)));
    whole = whole.Union(extent);
    range = std::max(range, extent.high - extent.low);
  }
  profile.family = {static_cast<int>(std::log2(profile.length) * kClassesPerDoubledLength),
                    MagnitudeClass(whole), ClassOf(range, kBitsPerRangeClass)};
  const double scale = std::ldexp(1.0, -profile.family.magnitude_class * kBitsPerMagnitudeClass);
  for (size_t i = 0; i < kDimensions; ++i) {
    const size_t from = i * prepared.size() / kDimensions;
    const auto piece =
        prepared.subspan(from, std::max<size_t>((i + 1) * prepared.size() / kDimensions - from, 1));
    const double mean = std::reduce(piece.begin(), piece.end()) / static_cast<double>(piece.size());
    profile.shape[i] = static_cast<float>(mean * scale);
  }
}

struct Keyed {
  float key;
  int profile;
};

// The dimension along which a sample of the entries varies most.
size_t WidestDimension(std::span<const Profile> profiles, std::span<const Keyed> entries) {
  constexpr size_t kSample = 64;
  const auto& origin = profiles[entries[0].profile].shape;
  std::array<float, kDimensions> sums = {};
  std::array<float, kDimensions> squares = {};
  float count = 0;
  for (size_t i = 0; i < entries.size(); i += entries.size() / kSample + 1, ++count) {
    for (size_t d = 0; d < kDimensions; ++d) {
      const float offset = profiles[entries[i].profile].shape[d] - origin[d];
      sums[d] += offset;
      squares[d] += offset * offset;
    }
  }
  for (size_t d = 0; d < kDimensions; ++d) squares[d] -= sums[d] * sums[d] / count;
  return std::ranges::max_element(squares) - squares.begin();
}

// Splits at the median of the widest dimension, as a k-d tree does, down to whole blocks.
absl::Status Split(std::span<const Profile> profiles, std::span<Keyed> entries, size_t block_size,
                   Job& job) {
  if (entries.size() <= block_size) return absl::OkStatus();
  WK_RETURN_IF_ERROR(job.Poll());
  const size_t dimension = WidestDimension(profiles, entries);
  for (Keyed& entry : entries) entry.key = profiles[entry.profile].shape[dimension];
  const size_t half = (entries.size() + block_size - 1) / block_size / 2 * block_size;
  std::ranges::nth_element(entries, entries.begin() + static_cast<ptrdiff_t>(half), {},
                           &Keyed::key);
  WK_RETURN_IF_ERROR(Split(profiles, entries.first(half), block_size, job));
  return Split(profiles, entries.subspan(half), block_size, job);
}

}  // namespace

int MagnitudeClass(Extent extent) {
  return ClassOf(std::max(-extent.low, extent.high), kBitsPerMagnitudeClass);
}

absl::StatusOr<std::vector<Profile>> MakeProfiles(std::vector<SeriesPtr> series,
                                                  const Settings& settings, Job& job) {
  constexpr size_t kChunk = 64;
  std::vector<Profile> profiles(series.size());
  const auto describe_chunk = [&](size_t chunk, Job& worker) {
    std::vector<double> prepared;
    for (size_t i = chunk * kChunk; i < std::min(series.size(), (chunk + 1) * kChunk); ++i) {
      WK_RETURN_IF_ERROR(worker.Poll());
      Profile& profile = profiles[i];
      profile.series = std::move(series[i]);
      const ValuesView values = profile.series->values.view();
      profile.length = settings.ComparedLength(values.length());
      prepared.resize(static_cast<size_t>(profile.length) * values.channels);
      Prepare(values, profile.length, settings.normalize, prepared);
      Describe(prepared, profile);
    }
    return absl::OkStatus();
  };
  WK_RETURN_IF_ERROR(job.ParallelFor((series.size() + kChunk - 1) / kChunk, describe_chunk));
  return profiles;
}

absl::StatusOr<std::vector<int>> ClusterOrder(std::span<const Profile> profiles, int block_size,
                                              Job& job) {
  std::vector<Keyed> entries(profiles.size());
  for (int i = 0; Keyed & entry : entries) entry.profile = i++;
  WK_RETURN_IF_ERROR(Split(profiles, entries, block_size, job));
  std::vector<int> order(entries.size());
  std::ranges::transform(entries, order.begin(), &Keyed::profile);
  return order;
}

}  // namespace warpkin::core
