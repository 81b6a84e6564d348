#include "core/index/segment.h"

#include <algorithm>
#include <array>
#include <utility>

#include "common/status_macros.h"
#include "core/kernel/envelope.h"

namespace warpkin::core {
namespace {

static_assert(RowSet::kBlockRows == kBlockSize);

QuantizedRows ShapeOf(std::span<const Features> features_list, const Settings& settings) {
  QuantizedRows rows{.channels = settings.channels, .shortest = features_list[0].length};
  auto extents = features_list[0].extents;
  for (const Features& features : features_list) {
    std::ranges::transform(extents, features.extents, extents.begin(), &Extent::Union);
    rows.shortest = std::min(rows.shortest, features.length);
    rows.longest = std::max(rows.longest, features.length);
  }
  rows.quantizers = ChannelQuantizers::Over(extents);
  rows.envelope_radius = settings.comparison.window.RadiusFor(rows.longest);
  return rows;
}

using PaaMeans = std::array<Code, kMaxPaaSegments>;

// The bounding box of some PAA means.
struct Box {
  Box() { low.fill(kMaxCode); }

  void Widen(const PaaMeans& other_low, const PaaMeans& other_high) {
    for (size_t i = 0; i < low.size(); ++i) {
      low[i] = std::min(low[i], other_low[i]);
      high[i] = std::max(high[i], other_high[i]);
    }
  }
  Intervals view() const { return {.low = low.data(), .high = high.data()}; }

  PaaMeans low;
  PaaMeans high = {};
};

}  // namespace

absl::StatusOr<std::shared_ptr<const Segment>> Segment::Build(
    std::span<const Features> features_list, const Settings& settings, Job& job) {
  WK_ASSIGN_OR_RETURN(const std::vector<int> order, ClusterOrder(features_list, kBlockSize, job));
  auto segment = std::make_shared<Segment>(features_list, order, settings);
  WK_RETURN_IF_ERROR(job.ParallelFor(segment->blocks(), [&](size_t block, Job& worker) {
    return segment->FillBlock(static_cast<int>(block), settings.normalize, worker);
  }));
  return segment;
}

Segment::Segment(std::span<const Features> features_list, std::span<const int> order,
                 const Settings& settings)
    : scale_class_(features_list[0].scale_class),
      series_(features_list.size()),
      rows_(ShapeOf(features_list, settings)),
      paa_layout_(rows_.shortest, rows_.channels),
      codes_(3 * rows_.row_size() * features_list.size()),
      paa_table_(size(), paa_layout_.count(), /*boxes=*/false),
      boxes_(blocks(), paa_layout_.count(), /*boxes=*/true) {
  std::vector<int> by_id(order.size());
  for (int row = 0; row < size(); ++row) {
    const Features& features = features_list[order[row]];
    series_[row] = features.series;
    by_id[order[row]] = row;
    if (rows_.shortest != rows_.longest) lengths_.push_back(features.length);
    bytes_ += sizeof(SeriesPtr) + core::MemoryBytes(*features.series);
  }
  const auto id_of = [&](int row) -> std::string_view { return series_[row]->id; };
  if (!std::ranges::is_sorted(by_id, IdLess, id_of)) std::ranges::sort(by_id, IdLess, id_of);
  metadata_ = MetadataIndex(series_, std::move(by_id));

  rows_.lengths = lengths_.empty() ? nullptr : lengths_.data();
  rows_.values = codes_.data();
  rows_.envelopes = codes_.data() + rows_.row_size() * series_.size();
  bytes_ += codes_.bytes() + paa_table_.bytes() + boxes_.bytes() + metadata_.bytes();
}

absl::Status Segment::FillBlock(int block, Normalize normalize, Job& job) {
  const size_t row_size = rows_.row_size();
  const Band band{.before = rows_.envelope_radius, .after = rows_.envelope_radius};
  std::vector<double> prepared(row_size);
  AlignedArray<Code> scratch;
  Box points_box;
  Box envelope_box;
  const int end = std::min(size(), (block + 1) * kBlockSize);
  for (int row = block * kBlockSize; row < end; ++row) {
    WK_RETURN_IF_ERROR(job.Poll());
    const int length = rows_.Length(row);
    Code* const values = QuantizedRow(row);
    Code* const lower = EnvelopeRow(row);
    Code* const upper = lower + row_size;
    Prepare(series_[row]->values.view(), length, normalize, prepared);
    for (size_t channel = 0; channel < static_cast<size_t>(rows_.channels); ++channel) {
      const size_t at = channel * rows_.longest;
      Quantize(std::span(prepared).subspan(channel * length, length), rows_.quantizers[channel],
               values + at);
      Envelope<Code>({values + at, static_cast<size_t>(length)}, band, length, lower + at,
                     upper + at, scratch);
    }

    PaaMeans points = {};
    PaaMeans lows = {};
    PaaMeans highs = {};
    paa_layout_.Means(values, rows_.longest, points.data());
    paa_layout_.Means(lower, rows_.longest, lows.data());
    paa_layout_.Means(upper, rows_.longest, highs.data());
    // Means bound only measures that pair the end points with each other.
    std::copy_n(points.begin(), kEndPoints, lows.begin());
    std::copy_n(points.begin(), kEndPoints, highs.begin());
    paa_table_.Set(row, {.points = Intervals::Points(points.data()),
                         .envelope = {.low = lows.data(), .high = highs.data()}});
    points_box.Widen(points, points);
    envelope_box.Widen(lows, highs);
  }
  boxes_.Set(block, {.points = points_box.view(), .envelope = envelope_box.view()});
  return absl::OkStatus();
}

}  // namespace warpkin::core
