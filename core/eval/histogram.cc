#include "core/eval/histogram.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace warpkin::core {
namespace {

struct Moments {
  double mean = 0;
  double variance = 0;
};

// In units of a bin.
Moments MomentsOf(const std::vector<uint64_t>& bins) {
  double count = 0;
  double sum = 0;
  double squares = 0;
  for (size_t i = 0; i < bins.size(); ++i) {
    const auto weighted = static_cast<double>(bins[i] * i);
    count += static_cast<double>(bins[i]);
    sum += weighted;
    squares += weighted * static_cast<double>(i);
  }
  const double mean = sum / count;
  return {mean, squares / count - mean * mean};
}

}  // namespace

std::optional<double> Contrast(const Histogram& histogram) {
  const Moments within = MomentsOf(histogram.within);
  const Moments between = MomentsOf(histogram.between);
  const double deviation = std::sqrt((within.variance + between.variance) / 2);
  const double contrast = (between.mean - within.mean) / deviation;
  if (!std::isfinite(contrast)) return std::nullopt;
  return contrast;
}

void HistogramBuilder::Widen(double distance) {
  if (distance == 0 || distance < counts_.bin_width * kMaxBins) return;
  const double width = std::max(std::ldexp(2.0 / kMaxBins, std::ilogb(distance)),
                                std::numeric_limits<double>::min());
  for (std::vector<uint64_t>* bins : {&counts_.within, &counts_.between}) {
    for (size_t bin = 1; bin < kMaxBins; ++bin) {
      const auto merged = static_cast<size_t>(static_cast<double>(bin) * counts_.bin_width / width);
      const uint64_t count = std::exchange((*bins)[bin], 0);
      (*bins)[merged] += count;
    }
  }
  counts_.bin_width = width;
}

void HistogramBuilder::Add(std::span<const double> within, std::span<const double> between) {
  const auto count = [&](std::span<const double> distances, std::vector<uint64_t>& bins) {
    if (distances.empty()) return;
    Widen(std::ranges::max(distances));
    const double scale = counts_.bin_width == 0 ? 0 : 1 / counts_.bin_width;
    for (const double distance : distances) ++bins[static_cast<size_t>(distance * scale)];
  };
  count(within, counts_.within);
  count(between, counts_.between);
}

Histogram HistogramBuilder::Finish() && {
  if (counts_.bin_width == 0) counts_.bin_width = 1;
  while (counts_.within.size() > 1 && counts_.within.back() == 0 && counts_.between.back() == 0) {
    counts_.within.pop_back();
    counts_.between.pop_back();
  }
  return std::move(counts_);
}

}  // namespace warpkin::core
