#include "core/index/segment.h"

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>

#include "common/status_macros.h"
#include "core/base/yielding.h"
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

// The rows in the order of their ids. The sort compares a copy of the first bytes in which ids can
// differ, since following each series' pointer would mostly wait for memory.
absl::StatusOr<std::vector<int>> RowsById(std::span<const Features> features_list,
                                          std::span<const int> order, Job& job) {
  struct Entry {
    uint64_t lead = 0;
    uint32_t size = 0;
    int row = 0;
  };
  const auto id_of = [&](size_t i) -> std::string_view { return features_list[i].series->id; };
  std::string_view prefix = id_of(0);
  std::vector<Entry> entries(order.size());
  WK_RETURN_IF_ERROR(ForEachIndex(order.size(), job, [&](size_t i) {
    prefix = {prefix.begin(), std::ranges::mismatch(prefix, id_of(i)).in1};
    entries[order[i]].row = static_cast<int>(i);
  }));
  WK_RETURN_IF_ERROR(ForEachIndex(order.size(), job, [&](size_t i) {
    Entry& entry = entries[i];
    entry.size = static_cast<uint32_t>(id_of(i).size());
    for (const unsigned char byte : id_of(i).substr(prefix.size(), sizeof entry.lead)) {
      entry.lead = entry.lead << 8U | byte;
    }
  }));
  const auto less = [&](const Entry& a, const Entry& b) {
    if (a.size != b.size) return a.size < b.size;
    return a.lead != b.lead ? a.lead < b.lead : id_of(order[a.row]) < id_of(order[b.row]);
  };
  WK_RETURN_IF_ERROR(Sort(std::span(entries), less, job));
  std::vector<int> rows(entries.size());
  std::ranges::transform(entries, rows.begin(), &Entry::row);
  return rows;
}

// Starts to fetch the first values of a series, after which the processor follows by itself.
void Prefetch(const Series& series) {
  constexpr size_t kValuesInLine = 8;
  constexpr size_t kMostValues = 256;
  const std::vector<double>& values = series.values.data;
  for (size_t i = 0; i < std::min(values.size(), kMostValues); i += kValuesInLine) {
    __builtin_prefetch(&values[i]);
  }
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Segment>> Segment::Build(
    std::span<const Features> features_list, const Settings& settings, Job& job) {
  WK_ASSIGN_OR_RETURN(const std::vector<int> order, ClusterOrder(features_list, kBlockSize, job));
  auto segment = std::make_shared<Segment>(features_list, order, settings);
  WK_ASSIGN_OR_RETURN(std::vector<int> by_id, RowsById(features_list, order, job));
  WK_RETURN_IF_ERROR(segment->IndexMetadata(std::move(by_id), job));
  WK_RETURN_IF_ERROR(job.ParallelFor(segment->blocks(), [&](size_t block, Job& worker) {
    return segment->FillBlock(static_cast<int>(block), settings.normalize, worker);
  }));
  if (!segment->is_large()) return segment;
  WK_RETURN_IF_ERROR(ForEachIndex(segment->superblocks(), job, [&](size_t superblock) {
    segment->FillSuperblock(static_cast<int>(superblock));
  }));
  return segment;
}

Segment::Segment(std::span<const Features> features_list, std::span<const int> order,
                 const Settings& settings)
    : scale_class_(features_list[0].scale_class),
      series_(features_list.size()),
      rows_(ShapeOf(features_list, settings)),
      paa_layout_(rows_.shortest, rows_.channels),
      tables_(std::make_shared<Tables>()) {
  tables_->codes.Reserve(3 * rows_.row_size() * series_.size());
  tables_->paa = PaaTable(size(), paa_layout_.count(), /*boxes=*/false);
  tables_->boxes = PaaTable(blocks(), paa_layout_.count(), /*boxes=*/true);
  if (is_large()) {
    tables_->superboxes = PaaTable(superblocks(), paa_layout_.count(), /*boxes=*/true);
    tables_->centres = PaaTable(superblocks(), paa_layout_.count(), /*boxes=*/false);
  }
  for (int row = 0; row < size(); ++row) {
    const Features& features = features_list[order[row]];
    series_[row] = features.series;
    if (rows_.shortest != rows_.longest) tables_->lengths.push_back(features.length);
  }
  rows_.lengths = tables_->lengths.empty() ? nullptr : tables_->lengths.data();
  rows_.values = tables_->codes.data();
  rows_.envelopes = rows_.values + rows_.row_size() * series_.size();
}

absl::StatusOr<std::shared_ptr<const Segment>> Segment::Relabelled(
    std::span<const std::pair<int, SeriesPtr>> series_by_row, Job& job) const {
  std::shared_ptr<Segment> segment(new Segment(*this));
  WK_RETURN_IF_ERROR(ForEachIndex(series_by_row.size(), job, [&](size_t i) {
    segment->series_[series_by_row[i].first] = series_by_row[i].second;
  }));
  const std::span<const int> by_id = metadata_.After("");
  WK_RETURN_IF_ERROR(segment->IndexMetadata({by_id.begin(), by_id.end()}, job));
  return segment;
}

size_t Segment::RowBytes(int row) const {
  const size_t index_bytes = tables_->codes.bytes() + tables_->paa.bytes() + metadata_.bytes();
  return sizeof(SeriesPtr) + core::MemoryBytes(*series_[row]) + index_bytes / series_.size();
}

absl::Status Segment::IndexMetadata(std::vector<int> by_id, Job& job) {
  bytes_ = tables_->codes.bytes() + tables_->paa.bytes() + tables_->boxes.bytes() +
           tables_->superboxes.bytes() + tables_->centres.bytes();
  WK_RETURN_IF_ERROR(ForEachIndex(by_id.size(), job, [&](size_t i) {
    bytes_ += sizeof(SeriesPtr) + core::MemoryBytes(*series_[by_id[i]]);
  }));
  WK_ASSIGN_OR_RETURN(metadata_, MetadataIndex::Build(series_, std::move(by_id), job));
  bytes_ += metadata_.bytes();
  return absl::OkStatus();
}

absl::Status Segment::FillBlock(int block, Normalize normalize, Job& job) {
  const size_t row_size = rows_.row_size();
  const Band band{.before = rows_.envelope_radius, .after = rows_.envelope_radius};
  std::vector<double> prepared(row_size);
  AlignedArray<Code> scratch;
  const int end = std::min(size(), (block + 1) * kBlockSize);
  for (int row = block * kBlockSize; row < end; ++row) {
    WK_RETURN_IF_ERROR(job.Poll());
    if (row + 2 < size()) __builtin_prefetch(&series_[row + 2]->values);
    if (row + 1 < size()) Prefetch(*series_[row + 1]);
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
    tables_->paa.Set(row, {.points = Intervals::Points(points.data()),
                           .envelope = {.low = lows.data(), .high = highs.data()}});
  }
  tables_->boxes.Set(block, tables_->paa.BoxAround(block, end - block * kBlockSize).view());
  return absl::OkStatus();
}

void Segment::FillSuperblock(int superblock) {
  const int count = std::min(kBlockSize, blocks() - superblock * kBlockSize);
  tables_->superboxes.Set(superblock, boxes().BoxAround(superblock, count).view());
  const PaaMeans centre = boxes().CentreOf(superblock, count);
  const Intervals points = Intervals::Points(centre.data());
  tables_->centres.Set(superblock, {.points = points, .envelope = points});
}

}  // namespace warpkin::core
