#include "core/index/segment.h"

#include <algorithm>
#include <array>
#include <utility>

#include "common/status_macros.h"
#include "core/kernel/envelope.h"

namespace warpkin::core {
namespace {

static_assert(RowSet::kBlockRows == kSummaryBlock);

LevelRows ShapeOf(std::span<const Profile> profiles, const Settings& settings) {
  LevelRows rows{.channels = settings.channels, .shortest = profiles[0].length};
  auto extents = profiles[0].extents;
  for (const Profile& profile : profiles) {
    std::ranges::transform(extents, profile.extents, extents.begin(), &Extent::Union);
    rows.shortest = std::min(rows.shortest, profile.length);
    rows.longest = std::max(rows.longest, profile.length);
  }
  rows.grids = Grids::Over(extents);
  rows.envelope_radius = settings.comparison.window.RadiusFor(rows.longest);
  return rows;
}

using Means = std::array<Level, kMostPieces>;

// The smallest intervals around some others.
struct Hull {
  Hull() { low.fill(kTopLevel); }

  void Widen(const Means& other_low, const Means& other_high) {
    for (size_t i = 0; i < low.size(); ++i) {
      low[i] = std::min(low[i], other_low[i]);
      high[i] = std::max(high[i], other_high[i]);
    }
  }
  Intervals view() const { return {low.data(), high.data()}; }

  Means low;
  Means high = {};
};

}  // namespace

absl::StatusOr<std::shared_ptr<const Segment>> Segment::Build(std::span<const Profile> profiles,
                                                              const Settings& settings, Job& job) {
  WK_ASSIGN_OR_RETURN(const std::vector<int> order, ClusterOrder(profiles, kSummaryBlock, job));
  auto segment = std::make_shared<Segment>(profiles, order, settings);
  WK_RETURN_IF_ERROR(job.ParallelFor(segment->blocks(), [&](size_t block, Job& worker) {
    return segment->FillBlock(static_cast<int>(block), settings.normalize, worker);
  }));
  return segment;
}

Segment::Segment(std::span<const Profile> profiles, std::span<const int> order,
                 const Settings& settings)
    : family_(profiles[0].family),
      series_(profiles.size()),
      rows_(ShapeOf(profiles, settings)),
      pieces_(rows_.shortest, rows_.channels),
      levels_(3 * rows_.row_size() * profiles.size()),
      summaries_(size(), pieces_.count(), /*boxes=*/false),
      boxes_(blocks(), pieces_.count(), /*boxes=*/true) {
  std::vector<int> by_id(order.size());
  for (int row = 0; row < size(); ++row) {
    const Profile& profile = profiles[order[row]];
    series_[row] = profile.series;
    by_id[order[row]] = row;
    if (rows_.shortest != rows_.longest) lengths_.push_back(profile.length);
    bytes_ += sizeof(SeriesPtr) + core::MemoryBytes(*profile.series);
  }
  const auto id_of = [&](int row) -> std::string_view { return series_[row]->id; };
  if (!std::ranges::is_sorted(by_id, IdLess, id_of)) std::ranges::sort(by_id, IdLess, id_of);
  metadata_ = MetadataIndex(series_, std::move(by_id));

  rows_.lengths = lengths_.empty() ? nullptr : lengths_.data();
  rows_.values = levels_.data();
  rows_.envelopes = levels_.data() + rows_.row_size() * series_.size();
  bytes_ += levels_.bytes() + summaries_.bytes() + boxes_.bytes() + metadata_.bytes();
}

absl::Status Segment::FillBlock(int block, Normalize normalize, Job& job) {
  const size_t row_size = rows_.row_size();
  const Band band{rows_.envelope_radius, rows_.envelope_radius};
  std::vector<double> prepared(row_size);
  AlignedArray<Level> scratch;
  Hull points_box;
  Hull envelope_box;
  for (int row = block * kSummaryBlock; row < std::min(size(), (block + 1) * kSummaryBlock);
       ++row) {
    WK_RETURN_IF_ERROR(job.Poll());
    const int length = rows_.Length(row);
    Level* const values = levels_.data() + row * row_size;
    Level* const lower =
        levels_.data() + (series_.size() + 2 * static_cast<size_t>(row)) * row_size;
    Level* const upper = lower + row_size;
    Prepare(series_[row]->values.view(), length, normalize, prepared);
    for (size_t channel = 0; channel < static_cast<size_t>(rows_.channels); ++channel) {
      const size_t at = channel * rows_.longest;
      RoundToLevels(std::span(prepared).subspan(channel * length, length), rows_.grids[channel],
                    values + at);
      Envelope<Level>({values + at, static_cast<size_t>(length)}, band, length, lower + at,
                      upper + at, scratch);
    }

    Means points = {};
    Means lows = {};
    Means highs = {};
    pieces_.Summarize(values, rows_.longest, points.data());
    pieces_.Summarize(lower, rows_.longest, lows.data());
    pieces_.Summarize(upper, rows_.longest, highs.data());
    // Summaries bound only measures that pair the end points with each other.
    std::copy_n(points.begin(), kEndPieces, lows.begin());
    std::copy_n(points.begin(), kEndPieces, highs.begin());
    summaries_.Set(row, {{points.data(), points.data()}, {lows.data(), highs.data()}});
    points_box.Widen(points, points);
    envelope_box.Widen(lows, highs);
  }
  boxes_.Set(block, {points_box.view(), envelope_box.view()});
  return absl::OkStatus();
}

}  // namespace warpkin::core
