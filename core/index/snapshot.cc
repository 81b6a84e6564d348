#include "core/index/snapshot.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "common/status_macros.h"
#include "core/base/yielding.h"
#include "core/index/segment.h"
#include "core/series/validate.h"

namespace warpkin::core {
namespace {

using LiveSegment = Snapshot::LiveSegment;

// Larger segments cluster better; smaller ones are quicker to rebuild.
constexpr size_t kSegmentRows = size_t{1} << 18U;
constexpr size_t kSegmentValues = size_t{1} << 26U;
// A write rebuilds no more than this to keep the segments few.
constexpr size_t kMergedRows = size_t{1} << 15U;
constexpr size_t kMergedValues = size_t{1} << 23U;
// Nor more than this to be rid of deleted rows.
constexpr size_t kDissolvedBytes = size_t{4} << 20U;
// A segment's bounds use the widest band of its rows, so many uneven series are divided by length.
constexpr size_t kLengthGroups = 8;

// How many rows of `row_size` values fill `bytes`, at least one.
size_t RowsIn(size_t bytes, size_t row_size) {
  constexpr size_t kBytesPerValue = sizeof(double) + 3 * sizeof(Code);
  constexpr size_t kBytesPerRow = 400;
  return std::max<size_t>(1, bytes / (row_size * kBytesPerValue + kBytesPerRow));
}

// The most rows that a segment is built with.
size_t MostRows(size_t row_size, size_t segment_bytes) {
  return std::min({kSegmentRows, kSegmentValues / row_size, RowsIn(segment_bytes, row_size)});
}

void SortBySize(std::vector<LiveSegment>& segments) {
  std::ranges::sort(segments, std::greater(),
                    [](const LiveSegment& entry) { return entry.segment->size(); });
}

void AppendLive(const LiveSegment& entry, std::vector<SeriesPtr>& series) {
  for (const int row : entry.segment->metadata().After("")) {
    if (entry.live->Contains(row)) series.push_back(entry.segment->series(row));
  }
}

struct Place {
  size_t segment;
  int row;
};

// Where the series with an id is, unless there is none or it has been deleted.
std::optional<Place> Locate(std::span<const LiveSegment> segments, std::string_view id) {
  for (size_t i = 0; i < segments.size(); ++i) {
    const std::optional<int> row = segments[i].segment->metadata().Find(id);
    if (row && segments[i].live->Contains(*row)) return Place{.segment = i, .row = *row};
  }
  return std::nullopt;
}

// Marks rows as deleted, copying a segment's marks when they first change.
class Eraser {
 public:
  explicit Eraser(std::vector<LiveSegment>& segments)
      : segments_(segments), copies_(segments.size()) {}

  void Erase(std::string_view id) {
    const std::optional<Place> place = Locate(segments_, id);
    if (!place) return;
    const size_t i = place->segment;
    if (!copies_[i]) {
      copies_[i] = std::make_shared<RowSet>(*segments_[i].live);
      segments_[i].live = copies_[i];
    }
    copies_[i]->Erase(place->row);
    --segments_[i].live_count;
    segments_[i].dead_bytes += segments_[i].segment->RowBytes(place->row);
  }

  // Removes the segments that are now mostly deleted, and appends their series to `survivors`, as
  // far as those are few. Larger segments are left to compaction.
  void DissolveSparse(std::vector<SeriesPtr>& survivors) && {
    size_t bytes_left = kDissolvedBytes;
    for (size_t i = 0; i < segments_.size(); ++i) {
      const LiveSegment& entry = segments_[i];
      if (!copies_[i] || 2 * entry.live_count > entry.segment->size()) continue;
      const size_t whole = entry.segment->MemoryBytes();
      const size_t bytes = entry.live_count == 0 ? 0 : whole - std::min(whole, entry.dead_bytes);
      if (bytes > bytes_left) continue;
      bytes_left -= bytes;
      AppendLive(segments_[i], survivors);
      segments_[i] = {};
    }
    std::erase_if(segments_, [](const LiveSegment& entry) { return entry.segment == nullptr; });
  }

 private:
  std::vector<LiveSegment>& segments_;
  std::vector<std::shared_ptr<RowSet>> copies_;
};

// Removes the segments of a scale class that are not much larger than `rows` new rows and those
// removed before them, and returns their series. Sizes then grow geometrically, so that a series is
// rebuilt a logarithmic number of times.
std::vector<SeriesPtr> DissolveSmall(std::vector<LiveSegment>& segments, ScaleClass scale_class,
                                     size_t rows, size_t segment_bytes) {
  std::vector<SeriesPtr> series;
  for (ptrdiff_t i = std::ssize(segments) - 1; i >= 0; --i) {
    const Segment& segment = *segments[i].segment;
    if (segment.scale_class() != scale_class) continue;
    const size_t merged = rows + segment.size();
    if (merged > 3 * rows || merged > kMergedRows ||
        merged > RowsIn(segment_bytes, segment.rows().row_size()) ||
        merged * segment.rows().row_size() > kMergedValues) {
      break;
    }
    AppendLive(segments[i], series);
    segments.erase(segments.begin() + i);
    rows = merged;
  }
  return series;
}

// Returns into how many equal segments the series of one scale class go, and orders them for that.
absl::StatusOr<size_t> Divide(std::vector<Features>& members, const Settings& settings,
                              size_t segment_bytes, Job& job) {
  const size_t row_size = static_cast<size_t>(members[0].length) * settings.channels;
  const size_t most_rows = MostRows(row_size, segment_bytes);
  const size_t count = (members.size() + most_rows - 1) / most_rows;
  const auto as_long = [&](const Features& member) { return member.length == members[0].length; };
  if (members.size() <= kMergedRows || std::ranges::all_of(members, as_long)) return count;
  const auto shorter = [](const Features& a, const Features& b) { return a.length < b.length; };
  WK_RETURN_IF_ERROR(Sort(std::span(members), shorter, job));
  return std::max(count, kLengthGroups);
}

// Builds segments of series of one scale class, and appends them.
absl::Status AppendSegments(std::vector<LiveSegment>& segments, std::vector<Features>& members,
                            const Settings& settings, size_t segment_bytes, Job& job) {
  WK_ASSIGN_OR_RETURN(const size_t count, Divide(members, settings, segment_bytes, job));
  const size_t first = segments.size();
  segments.resize(first + count);
  return job.ParallelFor(count, [&](size_t i, Job& worker) {
    const size_t from = i * members.size() / count;
    const size_t to = (i + 1) * members.size() / count;
    const auto share = std::span(members).subspan(from, to - from);
    WK_ASSIGN_OR_RETURN(auto segment, Segment::Build(share, settings, worker));
    segments[first + i] = {.segment = segment,
                           .live = std::make_shared<const RowSet>(segment->size(), /*all=*/true),
                           .live_count = segment->size()};
    return absl::OkStatus();
  });
}

// Adds segments of `series`, and leaves all segments in descending order of size.
absl::Status AddSegments(std::vector<LiveSegment>& segments, std::vector<SeriesPtr> series,
                         const Settings& settings, size_t segment_bytes, Job& job) {
  WK_ASSIGN_OR_RETURN(std::vector<Features> features_list,
                      ExtractFeatures(std::move(series), settings, job));
  std::map<ScaleClass, std::vector<Features>> by_class;
  WK_RETURN_IF_ERROR(ForEachIndex(features_list.size(), job, [&](size_t i) {
    by_class[features_list[i].scale_class].push_back(std::move(features_list[i]));
  }));
  features_list = std::vector<Features>();  // Frees its memory.

  for (auto& [scale_class, members] : by_class) {
    std::vector<SeriesPtr> merged =
        DissolveSmall(segments, scale_class, members.size(), segment_bytes);
    WK_ASSIGN_OR_RETURN(const std::vector<Features> older,
                        ExtractFeatures(std::move(merged), settings, job));
    members.insert(members.begin(), older.begin(), older.end());
    WK_RETURN_IF_ERROR(AppendSegments(segments, members, settings, segment_bytes, job));
  }
  SortBySize(segments);
  return absl::OkStatus();
}

}  // namespace

size_t Snapshot::size() const {
  size_t count = 0;
  for (const LiveSegment& entry : segments_) count += entry.live_count;
  return count;
}

SeriesPtr Snapshot::Find(std::string_view id) const {
  const std::optional<Place> place = Locate(segments_, id);
  return place ? segments_[place->segment].segment->series(place->row) : nullptr;
}

absl::StatusOr<Snapshot> Snapshot::SettledFor(std::span<const SeriesPtr> series, Job& job) const {
  Snapshot next = *this;
  if (series.empty()) return next;
  Settings& settings = next.settings_;
  if (settings.channels == 0) settings.channels = series[0]->values.channels;
  int longest = 0;
  for (const SeriesPtr& one : series) {
    WK_RETURN_IF_ERROR(job.Poll());
    if (one->values.channels != settings.channels) {
      return ValidateShape(settings, one->values.view(), "series " + Quoted(one->id));
    }
    longest = std::max(longest, one->values.length());
  }
  if (settings.length == 0 && settings.lengths == Lengths::kResample) settings.length = longest;
  WK_RETURN_IF_ERROR(ValidateSettings(settings));
  return next;
}

absl::StatusOr<Snapshot> Snapshot::With(std::vector<SeriesPtr> series, Job& job) const {
  if (series.empty()) return *this;
  WK_ASSIGN_OR_RETURN(Snapshot next, SettledFor(series, job));
  Eraser eraser(next.segments_);
  for (const SeriesPtr& one : series) {
    WK_RETURN_IF_ERROR(job.Poll());
    eraser.Erase(one->id);
  }
  std::move(eraser).DissolveSparse(series);
  WK_RETURN_IF_ERROR(
      AddSegments(next.segments_, std::move(series), next.settings_, segment_bytes_, job));
  return next;
}

absl::StatusOr<Snapshot> Snapshot::Relabelled(std::span<const SeriesPtr> series, Job& job) const {
  // Indexing the label and tags of a row costs about as much as indexing this many values.
  constexpr size_t kValuesPerLabel = 32;
  std::vector<std::vector<std::pair<int, SeriesPtr>>> of_segment(segments_.size());
  WK_RETURN_IF_ERROR(ForEachIndex(series.size(), job, [&](size_t i) {
    if (const auto place = Locate(segments_, series[i]->id)) {
      of_segment[place->segment].emplace_back(place->row, series[i]);
    }
  }));
  Snapshot next = *this;
  std::vector<SeriesPtr> moved;
  std::vector<size_t> kept;
  for (size_t i = 0; i < segments_.size(); ++i) {
    const Segment& segment = *segments_[i].segment;
    const size_t cost_to_move =
        of_segment[i].size() * (segment.rows().row_size() + kValuesPerLabel);
    if (cost_to_move >= segment.size() * kValuesPerLabel) {
      kept.push_back(i);
    } else {
      for (auto& [row, one] : of_segment[i]) moved.push_back(std::move(one));
    }
  }
  WK_RETURN_IF_ERROR(job.ParallelFor(kept.size(), [&](size_t i, Job& worker) -> absl::Status {
    std::shared_ptr<const Segment>& segment = next.segments_[kept[i]].segment;
    WK_ASSIGN_OR_RETURN(segment, segment->Relabelled(of_segment[kept[i]], worker));
    return absl::OkStatus();
  }));
  return next.With(std::move(moved), job);
}

absl::StatusOr<Snapshot> Snapshot::Without(std::span<const std::string> ids, Job& job) const {
  Snapshot next = *this;
  Eraser eraser(next.segments_);
  for (const std::string& id : ids) {
    WK_RETURN_IF_ERROR(job.Poll());
    eraser.Erase(id);
  }
  std::vector<SeriesPtr> survivors;
  std::move(eraser).DissolveSparse(survivors);
  WK_RETURN_IF_ERROR(
      AddSegments(next.segments_, std::move(survivors), settings_, segment_bytes_, job));
  return next;
}

absl::StatusOr<Snapshot> Snapshot::WithComparison(const Comparison& comparison, Job& job) const {
  Snapshot next = *this;
  next.settings_.comparison = comparison;
  if (comparison.window == settings_.comparison.window) return next;
  return next.Compacted(job);
}

Snapshot Snapshot::OnlySegment(size_t index) const {
  Snapshot part = *this;
  part.segments_ = {segments_[index]};
  return part;
}

// Takes large segments of up to a quarter of the most rows, once they add up to three quarters.
// Uneven series stay apart, since they are divided by length on purpose.
Snapshot Snapshot::WorthMerging() const {
  std::map<std::pair<ScaleClass, int>, Snapshot> groups;
  Snapshot none = *this;
  none.segments_.clear();
  for (const LiveSegment& entry : segments_) {
    const Segment& segment = *entry.segment;
    const QuantizedRows& rows = segment.rows();
    const size_t most_rows = MostRows(rows.row_size(), segment_bytes_);
    const bool fits = segment.is_large() && std::cmp_less_equal(segment.size(), most_rows / 4);
    if (!fits || rows.shortest != rows.longest) continue;
    Snapshot& group = groups.try_emplace({segment.scale_class(), rows.longest}, none).first->second;
    group.segments_.push_back(entry);
    if (group.size() > most_rows * 3 / 4) return group;
  }
  return none;
}

absl::StatusOr<Snapshot> Snapshot::Compacted(Job& job) const {
  WK_ASSIGN_OR_RETURN(std::vector<SeriesPtr> all, All(job));
  Snapshot empty = *this;
  empty.segments_.clear();
  return empty.With(std::move(all), job);
}

Snapshot Snapshot::WithCompacted(const Snapshot& part, const Snapshot& compacted) const {
  Snapshot next = *this;
  std::vector<LiveSegment> fresh = compacted.segments_;
  Eraser eraser(fresh);
  for (const LiveSegment& old : part.segments_) {
    const auto kept = std::ranges::find(next.segments_, old.segment, &LiveSegment::segment);
    if (kept == next.segments_.end()) return *this;
    RowSet deleted_since = *old.live;
    deleted_since.Subtract(*kept->live);
    deleted_since.ForEach([&](int row) { eraser.Erase(old.segment->series(row)->id); });
    next.segments_.erase(kept);
  }
  for (const LiveSegment& entry : fresh) {
    if (entry.live_count > 0) next.segments_.push_back(entry);
  }
  SortBySize(next.segments_);
  return next;
}

Snapshot Snapshot::WithChannelNames(const ChannelNames& names) const {
  Snapshot next = *this;
  next.settings_.NameChannels(names);
  return next;
}

size_t Snapshot::MemoryBytes() const {
  size_t bytes = 0;
  for (const LiveSegment& entry : segments_) bytes += entry.segment->MemoryBytes();
  return bytes;
}

size_t Snapshot::DeadBytes() const {
  size_t bytes = 0;
  for (const LiveSegment& entry : segments_) {
    bytes += std::min(entry.dead_bytes, entry.segment->MemoryBytes());
  }
  return bytes;
}

size_t Snapshot::MemoryBytesToAdd(const Series& series, int compared_length) {
  const int channels = series.values.channels;
  const size_t codes = static_cast<size_t>(compared_length) * channels +
                       PaaLayout(compared_length, channels).count();
  const size_t code_bytes = 3 * codes * sizeof(Code);  // The values and both sides of the envelope.
  const size_t metadata_bytes = (2 + series.tags.size()) * sizeof(int);  // By id, label and tag.
  return core::MemoryBytes(series) + sizeof(SeriesPtr) + code_bytes + metadata_bytes;
}

}  // namespace warpkin::core
