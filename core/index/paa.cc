#include "core/index/paa.h"

#include <tuple>
#include <utility>

namespace warpkin::core {
namespace {

constexpr int kWantedPaaSegments = 32;
constexpr int kLeastWidth = 3;

int PaaSegmentWidth(int points, int channels) {
  const int wanted = std::max(1, kWantedPaaSegments / channels);
  const int nearest = (points + wanted / 2) / wanted;
  return std::min(points, std::max(kLeastWidth, nearest));
}

}  // namespace

PaaLayout::PaaLayout(int length, int channels)
    : length_(length),
      width_(PaaSegmentWidth(std::max(length - 2, 1), channels)),
      per_channel_(std::max(length - 2, 0) / width_),
      channels_(std::min(channels, (kMaxPaaSegments - kEndPoints) / std::max(per_channel_, 1))) {}

void PaaLayout::Means(const Code* codes, int stride, Code* out) const {
  out[count() - 1] = 0;
  out[0] = codes[0];
  out[1] = length_ > 1 ? codes[length_ - 1] : 0;
  for (int channel = 0; channel < channels_; ++channel) {
    MeanCodes(codes + 1, width_, per_channel_, out + FirstOf(channel));
    codes += stride;
  }
}

PaaTable::PaaTable(int entries, int paa_segments, bool boxes)
    : paa_segments_(paa_segments),
      plane_size_(static_cast<size_t>((entries + kBlockSize - 1) / kBlockSize) * kBlockSize *
                  paa_segments),
      boxes_(boxes),
      codes_(plane_size_ * (boxes ? 4 : 3)) {}

void PaaTable::Set(int entry, const Paa& paa) {
  const auto place = static_cast<size_t>(entry % kBlockSize);
  Code* to = codes_.data() + (entry - place) * paa_segments_ + 2 * place;
  const auto scatter = [&](const Code* from) {
    for (ptrdiff_t paa_segment = 0; paa_segment < paa_segments_; paa_segment += 2) {
      std::copy_n(from + paa_segment, 2, to + paa_segment * kBlockSize);
    }
    to += plane_size_;
  };
  scatter(paa.envelope.low);
  scatter(paa.envelope.high);
  scatter(paa.points.low);
  if (boxes_) scatter(paa.points.high);
}

size_t PaaTable::PlaceOf(int block, int paa_segment) const {
  const int in_pair = paa_segment % 2;
  return (static_cast<size_t>(block) * paa_segments_ + paa_segment - in_pair) * kBlockSize +
         in_pair;
}

PaaBox PaaTable::BoxAround(int block, int entries) const {
  const Paa all = view();
  PaaBox box;
  for (int paa_segment = 0; paa_segment < paa_segments_; ++paa_segment) {
    const size_t first = PlaceOf(block, paa_segment);
    const auto around = [&](Intervals intervals) {
      Code low = kMaxCode;
      Code high = 0;
      for (size_t entry = 0; entry < static_cast<size_t>(entries); ++entry) {
        low = std::min(low, intervals.low[first + 2 * entry]);
        high = std::max(high, intervals.high[first + 2 * entry]);
      }
      return std::pair(low, high);
    };
    std::tie(box.points_low[paa_segment], box.points_high[paa_segment]) = around(all.points);
    std::tie(box.envelope_low[paa_segment], box.envelope_high[paa_segment]) = around(all.envelope);
  }
  return box;
}

PaaMeans PaaTable::CentreOf(int block, int entries) const {
  const Intervals points = view().points;
  PaaMeans centre = {};
  for (int paa_segment = 0; paa_segment < paa_segments_; ++paa_segment) {
    size_t at = PlaceOf(block, paa_segment);
    int sum = 0;
    for (int entry = 0; entry < entries; ++entry, at += 2) sum += points.low[at] + points.high[at];
    centre[paa_segment] = static_cast<Code>(sum / (2 * entries));
  }
  return centre;
}

Paa PaaTable::view() const {
  const auto plane = [&](size_t index) { return codes_.data() + index * plane_size_; };
  return {.points = {.low = plane(2), .high = plane(boxes_ ? 3 : 2)},
          .envelope = {.low = plane(0), .high = plane(1)}};
}

}  // namespace warpkin::core
