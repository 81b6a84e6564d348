#include "core/mining/tube_index.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "common/status_macros.h"
#include "core/base/workspace_pool.h"
#include "core/base/yielding.h"
#include "core/cascade/exact_runner.h"
#include "core/kernel/envelope.h"
#include "core/measure/band.h"

namespace warpkin::core {
namespace {

constexpr int kPaaSegments = 64;
// A code is off by half a step and a little, so the intervals from two codes to this many above
// them are never farther apart than the values.
constexpr Code kRoundingSlack = 2;
// The gain brings the threshold to about this cost. A higher one loses less to rounding, and a
// lower one less to products that wrap around.
constexpr double kAimedLimit = 40'000;
constexpr double kMostSquaredGain = 1'021;

// A longer block makes fewer pairs of tubes, but wider ones.
int BlockSize(int length) { return std::clamp((length + 16) / 32, 1, 256); }

Code RoundDown(double cost) { return static_cast<Code>(std::min<double>(cost, kSaturated)); }

// The one of `size` features that varies most in a sample of the blocks.
size_t WidestFeature(std::span<const int> blocks, std::span<const Code> features, size_t size) {
  constexpr size_t kSamples = 32;
  std::vector<double> sums(size);
  std::vector<double> spreads(size);
  for (size_t i = 0; i < kSamples; ++i) {
    const Code* const row = &features[blocks[i * blocks.size() / kSamples] * size];
    for (size_t feature = 0; feature < size; ++feature) {
      const double value = row[feature];
      sums[feature] += value;
      spreads[feature] += value * value;
    }
  }
  for (size_t i = 0; i < size; ++i) spreads[i] -= sums[i] * sums[i] / kSamples;
  return std::ranges::max_element(spreads) - spreads.begin();
}

// Orders the blocks as the leaves of a k-d tree, which are full groups but for the last.
absl::Status Cluster(std::span<int> blocks, std::span<const Code> features, size_t size, Job& job) {
  if (blocks.size() <= kTubeGroupSize || size == 0) return absl::OkStatus();
  const size_t unit = blocks.size() > size_t{kTubeGroupSize} * kTubeGroupSize
                          ? size_t{kTubeGroupSize} * kTubeGroupSize
                          : size_t{kTubeGroupSize};
  const size_t half = (blocks.size() + unit - 1) / unit / 2 * unit;
  const size_t feature = WidestFeature(blocks, features, size);
  std::ranges::nth_element(blocks, blocks.begin() + static_cast<ptrdiff_t>(half), {},
                           [&](int block) { return features[block * size + feature]; });
  WK_RETURN_IF_ERROR(job.Poll());
  WK_RETURN_IF_ERROR(Cluster(blocks.first(half), features, size, job));
  return Cluster(blocks.subspan(half), features, size, job);
}

}  // namespace

struct TubeIndex::Scratch {
  std::vector<double> prepared;
  std::vector<Code> codes;
  AlignedArray<Code> envelope;
};

TubeIndex::TubeIndex(const Items& items, const Comparison& comparison)
    : comparison_(comparison), length_(items.length()), blocks_(items.Cut(BlockSize(length_))) {
  table_.measure = comparison.measure;
  table_.layout = TubeLayout(length_, items.channels(), BlockSize(length_),
                             BandFor(comparison, length_, length_).before);
  const int rows = layout().core_rows;
  if (rows > 0) {
    const int most = std::max(kPaaSegments / items.channels(), 1);
    paa_width_ = (rows + most - 1) / most;
    paa_per_channel_ = rows / paa_width_;
    paa_segments_ = std::min(paa_per_channel_ * items.channels(), kPaaSegments);
  }
  tubes_.Reserve(blocks_.size() * layout().size());
  ends_.Reserve(blocks_.size() * layout().ends_size());
}

size_t TubeIndex::MemoryBytes(Items::Amount amount, int length, int channels) {
  const TubeLayout layout(length, channels, BlockSize(length), 0);
  const size_t codes = layout.size() + size_t{9} * kPaaSegments;
  const size_t each = codes * sizeof(Code) + layout.ends_size() * sizeof(double) + sizeof(ItemRun) +
                      2 * sizeof(int);
  return (amount.items / layout.members + amount.runs) * each;
}

absl::StatusOr<TubeIndex> TubeIndex::Build(const Items& items, const Comparison& comparison,
                                           Job& job) {
  constexpr size_t kBlocksAtOnce = 64;
  TubeIndex index(items, comparison);
  WK_RETURN_IF_ERROR(index.ChooseQuantizers(items, job));
  const size_t count = index.blocks_.size();
  std::vector<Code> paa(count * index.paa_size());
  WorkspacePool<Scratch> pool;
  WK_RETURN_IF_ERROR(job.ParallelFor(count / kBlocksAtOnce + 1, [&](size_t part, Job& worker) {
    const auto scratch = pool.Borrow();
    for (size_t i = part * kBlocksAtOnce; i < std::min(count, (part + 1) * kBlocksAtOnce); ++i) {
      WK_RETURN_IF_ERROR(index.SetTube(i, items.normalize(), *scratch, worker));
      index.WritePaa(i, paa.data() + i * index.paa_size());
    }
    return absl::OkStatus();
  }));
  index.order_.resize(count);
  std::iota(index.order_.begin(), index.order_.end(), 0);
  WK_RETURN_IF_ERROR(Cluster(index.order_, paa, index.paa_size(), job));
  WK_RETURN_IF_ERROR(index.SetGroups(paa, job));
  return index;
}

// The quantisers cover most of a sample, so that a rare spike leaves them fine. What lies beyond is
// clamped, which only shrinks differences.
absl::Status TubeIndex::ChooseQuantizers(const Items& items, Job& job) {
  const size_t samples = std::min<size_t>(blocks_.size(), 256);
  const size_t channels = items.channels();
  Values prepared{std::vector<double>(channels * length_), items.channels()};
  std::vector<double> lows(channels * samples);
  std::vector<double> highs(channels * samples);
  for (size_t i = 0; i < samples; ++i) {
    const ItemRun& block = blocks_[i * blocks_.size() / samples];
    PrepareItem(block, block.first, items.normalize(), prepared.data);
    for (size_t channel = 0; channel < channels; ++channel) {
      const Extent extent = ExtentOf(prepared.view().channel(static_cast<int>(channel)));
      lows[channel * samples + i] = extent.low;
      highs[channel * samples + i] = extent.high;
    }
    WK_RETURN_IF_ERROR(job.Poll());
  }
  std::vector<Extent> extents;
  for (size_t at = 0; at < lows.size(); at += samples) {
    std::ranges::sort(std::span(lows).subspan(at, samples));
    std::ranges::sort(std::span(highs).subspan(at, samples));
    const double low = lows[at + samples / 64];
    const double high = highs[at + samples - 1 - samples / 64];
    extents.push_back({.low = low - (high - low) / 2, .high = high + (high - low) / 2});
  }
  quantizers_ = ChannelQuantizers::Over(extents);
  const double gap = comparison_.ValueOf(ParameterRole::kGapValue);
  gaps_.resize(2 * channels);
  for (size_t channel = 0; channel < channels; ++channel) {
    Quantize({&gap, 1}, quantizers_[channel], &gaps_[channel]);
    gaps_[channels + channel] = gaps_[channel] + kRoundingSlack;
  }
  return absl::OkStatus();
}

absl::Status TubeIndex::SetTube(size_t block, Normalize normalize, Scratch& scratch, Job& job) {
  const TubeLayout shape = layout();
  const size_t part = shape.part_size();
  const ItemRun& run = blocks_[block];
  Code* const tube = tubes_.data() + block * shape.size();
  std::fill_n(tube, part, kSaturated);  // The intervals start empty.
  scratch.prepared.resize(static_cast<size_t>(length_) * shape.channels);
  scratch.codes.resize(shape.points);
  Code* const codes = scratch.codes.data();
  const ValuesView prepared{.data = scratch.prepared, .channels = shape.channels};
  for (int member = 0; member < run.count; ++member) {
    PrepareItem(run, run.first + member, normalize, scratch.prepared);
    SetEnds(block, member, prepared);
    for (int channel = 0; channel < shape.channels; ++channel) {
      Quantize(prepared.channel(channel), quantizers_[channel], codes);
      Code* const low = tube + ptrdiff_t{channel} * shape.stride + shape.first() + member;
      Code* const high = low + part;
      for (int i = 0; i < length_; ++i) low[i] = std::min(low[i], codes[i]);
      for (int i = 0; i < length_; ++i)
        high[i] = std::max<Code>(high[i], codes[i] + kRoundingSlack);
    }
    if (member % 16 == 0) WK_RETURN_IF_ERROR(job.Poll());
  }
  // A short block repeats its last member's ends.
  for (int member = run.count; member < shape.members; ++member) SetEnds(block, member, prepared);
  const Band band{.before = shape.radius, .after = shape.radius};
  const auto points = static_cast<size_t>(shape.points);
  for (Code* low = tube + shape.first(); low < tube + part; low += shape.stride) {
    Envelope<Code>({low, points}, band, shape.points, low + 2 * part, codes, scratch.envelope);
    Envelope<Code>({low + part, points}, band, shape.points, codes, low + 3 * part,
                   scratch.envelope);
  }
  return absl::OkStatus();
}

void TubeIndex::SetEnds(size_t block, int member, ValuesView prepared) {
  const MeasureTraits& traits = comparison_.measure.traits();
  double* at = ends_.data() + block * layout().ends_size() + member;
  for (const int point : {0, length_ - 1}) {
    double skip = 0;
    if (!traits.skips_first()) skip = kNoThreshold;
    if (traits.looks_back() && point > 0) skip = comparison_.StepPenalty();
    for (int channel = 0; channel < prepared.channels; ++channel) {
      *at = prepared.channel(channel)[point];
      if (traits.row_skip == SkipCost::kToGap) {
        skip += std::abs(*at - comparison_.ValueOf(ParameterRole::kGapValue));
      }
      at += layout().members;
    }
    *at = skip;
    at += layout().members;
  }
}

// Writes [PAA segment][the four parts], with the means rounded outwards.
void TubeIndex::WritePaa(size_t block, Code* out) const {
  const Code* const core = tubes_.data() + block * layout().size() + layout().core;
  for (int segment = 0; segment < paa_segments_; ++segment) {
    const ptrdiff_t channel = segment / paa_per_channel_;
    const ptrdiff_t point = ptrdiff_t{segment % paa_per_channel_} * paa_width_;
    for (size_t part = 0; part < 4; ++part, ++out) {
      MeanCodes(core + part * layout().part_size() + channel * layout().stride + point, paa_width_,
                1, out);
      *out += part % 2;
    }
  }
}

absl::Status TubeIndex::SetGroups(std::span<const Code> paa, Job& job) {
  paa_.Reserve(groups() * group_size());
  boxes_.Reserve(GroupsOf(groups()) * group_size());
  places_.resize(order_.size());
  const auto entry = [&](Code* table, size_t index) {
    return table + index / kTubeGroupSize * group_size() + index % kTubeGroupSize;
  };
  return ForEachIndex(order_.size(), job, [&](size_t place) {
    places_[order_[place]] = static_cast<int>(place);
    Code* const own = entry(paa_.data(), place);
    Code* const box = entry(boxes_.data(), place / kTubeGroupSize);
    for (size_t i = 0; i < paa_size(); ++i) {
      const Code value = paa[order_[place] * paa_size() + i];
      own[i * kTubeGroupSize] = value;
      Code& side = box[i * kTubeGroupSize];
      if (place % kTubeGroupSize == 0) side = value;
      side = i % 2 == 0 ? std::min(side, value) : std::max(side, value);
    }
  });
}

TubeTable TubeIndex::TableFor(double threshold) const {
  const MeasureTraits& traits = comparison_.measure.traits();
  const double step = quantizers_.step;
  TubeTable table = table_;
  table.tubes = tubes_.data();
  table.ends = ends_.data();
  table.gaps = gaps_.data();
  table.most_cost = traits.CostAbove(threshold, length_, length_);
  // A penalty keeps the paths near the diagonal. The envelopes are then wider than they need be.
  const Band band = BandFor(comparison_, length_, length_)
                        .Within(table.most_cost, comparison_.StepPenalty(), length_, length_);
  table.layout.radius = band.before + table.layout.members - 1;
  if (traits.pair == PairCost::kSquared) {
    const double gain = std::sqrt(kAimedLimit * 0x1p16) * step / std::sqrt(table.most_cost);
    table.gain = static_cast<Code>(std::clamp(gain, 1.0, kMostSquaredGain));
    table.unit = 0x1p16 * (step / table.gain) * (step / table.gain);
  } else if (traits.pair == PairCost::kAbsolute) {
    table.gain = std::max<Code>(RoundDown(kAimedLimit * 0x1p16 * step / table.most_cost), 1);
    table.unit = 0x1p16 * step / table.gain;
  }
  table.tolerance = RoundDown(comparison_.ValueOf(ParameterRole::kTolerance) / step);
  table.penalty = RoundDown(comparison_.StepPenalty() / table.unit);
  table.limit = RoundDown(table.most_cost / table.unit);
  return table;
}

uint32_t TubeIndex::Near(const TubeTable& table, int place, const Code* group) const {
  // A skip caps what a point costs, so that a mean says nothing about its points.
  if (table.limit == kSaturated || table.measure.traits().skips()) return ~uint32_t{0};
  const Code* const query =
      paa_.data() + place / kTubeGroupSize * group_size() + place % kTubeGroupSize;
  return TubesWithin(table, query, group, paa_segments_, table.limit / paa_width_);
}

}  // namespace warpkin::core
