#include "core/index/features.h"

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
constexpr size_t kDimensions = std::tuple_size_v<decltype(Features::shape)>;

int ClassOf(double size, int bits_per_class) {
  const double bits = size > 0 ? std::logb(std::max(size, 1e-140)) + 1 : 0;
  return static_cast<int>(std::floor(bits / bits_per_class));
}

void Describe(std::span<const double> prepared, Features& features) {
  Extent whole{.low = prepared[0], .high = prepared[0]};
  double range = 0;
  for (size_t at = 0; at < prepared.size(); at += features.length) {
    const Extent extent = ExtentOf(prepared.subspan(at, features.length));
    features.extents.push_back(extent);
    whole = whole.Union(extent);
    range = std::max(range, extent.high - extent.low);
  }
  features.scale_class = {
      .length_class = static_cast<int>(std::log2(features.length) * kClassesPerDoubledLength),
      .magnitude_class = MagnitudeClass(whole),
      .range_class = ClassOf(range, kBitsPerRangeClass)};
  const double scale =
      std::ldexp(1.0, -features.scale_class.magnitude_class * kBitsPerMagnitudeClass);
  for (size_t i = 0; i < kDimensions; ++i) {
    const size_t from = i * prepared.size() / kDimensions;
    const size_t to = (i + 1) * prepared.size() / kDimensions;
    const auto points = prepared.subspan(from, std::max<size_t>(to - from, 1));
    const double mean =
        std::reduce(points.begin(), points.end()) / static_cast<double>(points.size());
    features.shape[i] = static_cast<float>(mean * scale);
  }
}

// A series being clustered.
struct Keyed {
  float key;  // Its shape along the dimension being split.
  int index;  // Its place among the features.
};

// The dimension along which a sample of the entries varies most.
size_t WidestDimension(std::span<const Features> features_list, std::span<const Keyed> entries) {
  constexpr size_t kSample = 64;
  const auto& origin = features_list[entries[0].index].shape;
  std::array<float, kDimensions> sums = {};
  std::array<float, kDimensions> squares = {};
  float count = 0;
  const size_t step = entries.size() / kSample + 1;
  for (size_t i = 0; i < entries.size(); i += step) {
    ++count;
    for (size_t d = 0; d < kDimensions; ++d) {
      const float offset = features_list[entries[i].index].shape[d] - origin[d];
      sums[d] += offset;
      squares[d] += offset * offset;
    }
  }
  for (size_t d = 0; d < kDimensions; ++d) squares[d] -= sums[d] * sums[d] / count;
  return std::ranges::max_element(squares) - squares.begin();
}

// Splits at the median of the widest dimension, as a k-d tree does, down to whole superblocks and
// then whole blocks.
absl::Status Split(std::span<const Features> features_list, std::span<Keyed> entries,
                   size_t block_size, Job& job) {
  if (entries.size() <= block_size) return absl::OkStatus();
  WK_RETURN_IF_ERROR(job.Poll());
  const size_t dimension = WidestDimension(features_list, entries);
  for (Keyed& entry : entries) entry.key = features_list[entry.index].shape[dimension];
  const size_t superblock_size = block_size * block_size;
  const size_t unit = entries.size() > superblock_size ? superblock_size : block_size;
  const size_t units = (entries.size() + unit - 1) / unit;
  const size_t half = units / 2 * unit;
  std::ranges::nth_element(entries, entries.begin() + static_cast<ptrdiff_t>(half), {},
                           &Keyed::key);
  WK_RETURN_IF_ERROR(Split(features_list, entries.first(half), block_size, job));
  return Split(features_list, entries.subspan(half), block_size, job);
}

}  // namespace

int MagnitudeClass(Extent extent) {
  return ClassOf(std::max(-extent.low, extent.high), kBitsPerMagnitudeClass);
}

absl::StatusOr<std::vector<Features>> ExtractFeatures(std::vector<SeriesPtr> series,
                                                      const Settings& settings, Job& job) {
  constexpr size_t kChunk = 64;
  std::vector<Features> features_list(series.size());
  const auto describe_chunk = [&](size_t chunk, Job& worker) {
    std::vector<double> prepared;
    const size_t end = std::min(series.size(), (chunk + 1) * kChunk);
    for (size_t i = chunk * kChunk; i < end; ++i) {
      WK_RETURN_IF_ERROR(worker.Poll());
      Features& features = features_list[i];
      features.series = std::move(series[i]);
      const ValuesView values = features.series->values.view();
      features.length = settings.ComparedLength(values.length());
      prepared.resize(static_cast<size_t>(features.length) * values.channels);
      Prepare(values, features.length, settings.normalize, prepared);
      Describe(prepared, features);
    }
    return absl::OkStatus();
  };
  WK_RETURN_IF_ERROR(job.ParallelFor((series.size() + kChunk - 1) / kChunk, describe_chunk));
  return features_list;
}

absl::StatusOr<std::vector<int>> ClusterOrder(std::span<const Features> features_list,
                                              int block_size, Job& job) {
  std::vector<Keyed> entries(features_list.size());
  for (int i = 0; i < std::ssize(entries); ++i) entries[i].index = i;
  WK_RETURN_IF_ERROR(Split(features_list, entries, block_size, job));
  std::vector<int> order(entries.size());
  std::ranges::transform(entries, order.begin(), &Keyed::index);
  return order;
}

}  // namespace warpkin::core
