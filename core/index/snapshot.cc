#include "core/index/snapshot.h"

#include <algorithm>
#include <limits>
#include <map>
#include <optional>
#include <queue>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "common/status_macros.h"
#include "core/index/segment.h"
#include "core/series/validate.h"

namespace warpkin::core {
namespace {

using Part = Snapshot::Part;

// Larger segments cluster better; smaller ones are quicker to rebuild.
constexpr size_t kSegmentRows = size_t{1} << 18U;
constexpr size_t kSegmentValues = size_t{1} << 26U;
// A write rebuilds no more than this to keep the segments few.
constexpr size_t kMergedRows = size_t{1} << 15U;
constexpr size_t kMergedValues = size_t{1} << 23U;
// A segment's bounds use the widest band of its rows, so many uneven series are divided by length.
constexpr size_t kLengthGroups = 8;

void AppendLive(const Part& part, std::vector<SeriesPtr>& series) {
  for (const int row : part.segment->metadata().After("")) {
    if (part.live->Contains(row)) series.push_back(part.segment->series(row));
  }
}

// Marks rows as deleted, copying a part's marks when they first change.
class Eraser {
 public:
  explicit Eraser(std::vector<Part>& parts) : parts_(parts), copies_(parts.size()) {}

  void Erase(std::string_view id) {
    for (size_t i = 0; i < parts_.size(); ++i) {
      const std::optional<int> row = parts_[i].segment->metadata().Find(id);
      if (!row || !parts_[i].live->Contains(*row)) continue;
      if (!copies_[i]) parts_[i].live = copies_[i] = std::make_shared<RowSet>(*parts_[i].live);
      copies_[i]->Erase(*row);
      --parts_[i].live_count;
      return;
    }
  }

  // Removes the parts that are now mostly deleted, and appends their series to `survivors`.
  void DissolveSparse(std::vector<SeriesPtr>& survivors) && {
    for (size_t i = 0; i < parts_.size(); ++i) {
      if (!copies_[i] || 2 * parts_[i].live_count > parts_[i].segment->size()) continue;
      AppendLive(parts_[i], survivors);
      parts_[i] = {};
    }
    std::erase_if(parts_, [](const Part& part) { return part.segment == nullptr; });
  }

 private:
  std::vector<Part>& parts_;
  std::vector<std::shared_ptr<RowSet>> copies_;
};

// Removes the family's parts that are not much larger than `rows` new rows and those removed
// before them, and returns their series. Sizes then grow geometrically, so that a series is
// rebuilt a logarithmic number of times.
std::vector<SeriesPtr> DissolveSmall(std::vector<Part>& parts, Family family, size_t rows) {
  std::vector<SeriesPtr> series;
  for (size_t i = parts.size(); i-- > 0;) {
    const Segment& segment = *parts[i].segment;
    if (segment.family() != family) continue;
    const size_t merged = rows + segment.size();
    if (merged > 3 * rows || merged > kMergedRows ||
        merged * segment.rows().row_size() > kMergedValues) {
      break;
    }
    AppendLive(parts[i], series);
    parts.erase(parts.begin() + static_cast<ptrdiff_t>(i));
    rows = merged;
  }
  return series;
}

// Returns into how many equal segments a family's series go, and orders them for that.
size_t Divide(std::vector<Profile>& members, const Settings& settings) {
  const size_t row_size = static_cast<size_t>(members[0].length) * settings.channels;
  const size_t most_rows = std::min(kSegmentRows, kSegmentValues / row_size);
  const size_t count = (members.size() + most_rows - 1) / most_rows;
  const auto as_long = [&](const Profile& member) { return member.length == members[0].length; };
  if (members.size() <= kMergedRows || std::ranges::all_of(members, as_long)) return count;
  std::ranges::sort(members, {}, &Profile::length);
  return std::max(count, kLengthGroups);
}

// Adds segments of `series`, and leaves the parts in descending order of size.
absl::Status AddSegments(std::vector<Part>& parts, std::vector<SeriesPtr> series,
                         const Settings& settings, Job& job) {
  WK_ASSIGN_OR_RETURN(std::vector<Profile> profiles,
                      MakeProfiles(std::move(series), settings, job));
  std::map<Family, std::vector<Profile>> families;
  for (Profile& profile : profiles) families[profile.family].push_back(std::move(profile));
  profiles = std::vector<Profile>();

  for (auto& [family, members] : families) {
    WK_ASSIGN_OR_RETURN(const std::vector<Profile> older,
                        MakeProfiles(DissolveSmall(parts, family, members.size()), settings, job));
    members.insert(members.begin(), older.begin(), older.end());
    const size_t count = Divide(members, settings);
    const std::span<const Profile> all = members;
    parts.resize(parts.size() + count);
    WK_RETURN_IF_ERROR(job.ParallelFor(count, [&](size_t i, Job& worker) {
      const size_t from = i * all.size() / count;
      const auto share = all.subspan(from, (i + 1) * all.size() / count - from);
      WK_ASSIGN_OR_RETURN(auto segment, Segment::Build(share, settings, worker));
      parts[parts.size() - count + i] = {
          segment, std::make_shared<const RowSet>(segment->size(), true), segment->size()};
      return absl::OkStatus();
    }));
  }
  std::ranges::sort(parts, std::greater(), [](const Part& part) { return part.segment->size(); });
  return absl::OkStatus();
}

// The series that are live in `parts` but not at the same row of the same segment in `others`.
std::vector<SeriesPtr> OnlyIn(std::span<const Part> parts, std::span<const Part> others) {
  absl::flat_hash_map<const Segment*, const RowSet*> other_rows;
  for (const Part& other : others) other_rows[other.segment.get()] = other.live.get();
  std::vector<SeriesPtr> series;
  for (const Part& part : parts) {
    const RowSet* shared = other_rows[part.segment.get()];
    if (shared == part.live.get()) continue;
    RowSet rows = *part.live;
    if (shared != nullptr) rows.Subtract(*shared);
    rows.ForEach([&](int row) { series.push_back(part.segment->series(row)); });
  }
  return series;
}

}  // namespace

size_t Snapshot::size() const {
  size_t count = 0;
  for (const Part& part : parts_) count += part.live_count;
  return count;
}

SeriesPtr Snapshot::Find(std::string_view id) const {
  for (const Part& part : parts_) {
    const std::optional<int> row = part.segment->metadata().Find(id);
    if (row && part.live->Contains(*row)) return part.segment->series(*row);
  }
  return nullptr;
}

std::vector<SeriesPtr> Snapshot::List(const Filter& filter, std::string_view after,
                                      size_t limit) const {
  struct Cursor {
    const Part* part;
    std::span<const int> rows;

    const SeriesPtr& series() const { return part->segment->series(rows.front()); }
    bool operator<(const Cursor& other) const { return IdLess(other.series()->id, series()->id); }
  };
  std::priority_queue<Cursor> cursors;
  for (const Part& part : parts_) {
    const Cursor cursor{&part, part.segment->metadata().After(after)};
    if (!cursor.rows.empty()) cursors.push(cursor);
  }
  std::vector<SeriesPtr> page;
  while (page.size() < limit && !cursors.empty()) {
    Cursor cursor = cursors.top();
    cursors.pop();
    if (cursor.part->live->Contains(cursor.rows.front()) && filter.Matches(*cursor.series())) {
      page.push_back(cursor.series());
    }
    cursor.rows = cursor.rows.subspan(1);
    if (!cursor.rows.empty()) cursors.push(cursor);
  }
  return page;
}

std::vector<SeriesPtr> Snapshot::All() const {
  return List({}, "", std::numeric_limits<size_t>::max());
}

absl::StatusOr<Snapshot> Snapshot::With(std::vector<SeriesPtr> series, Job& job) const {
  Snapshot next = *this;
  if (series.empty()) return next;
  Settings& settings = next.settings_;
  if (settings.channels == 0) settings.channels = series[0]->values.channels;
  int longest = 0;
  Eraser eraser(next.parts_);
  for (const SeriesPtr& one : series) {
    WK_RETURN_IF_ERROR(job.Poll());
    if (one->values.channels != settings.channels) {
      return ValidateShape(settings, one->values.view(), "series " + Quoted(one->id));
    }
    longest = std::max(longest, one->values.length());
    eraser.Erase(one->id);
  }
  if (settings.length == 0 && settings.lengths == Lengths::kResample) settings.length = longest;
  WK_RETURN_IF_ERROR(ValidateSettings(settings));
  std::move(eraser).DissolveSparse(series);
  WK_RETURN_IF_ERROR(AddSegments(next.parts_, std::move(series), settings, job));
  return next;
}

absl::StatusOr<Snapshot> Snapshot::Without(std::span<const std::string> ids, Job& job) const {
  Snapshot next = *this;
  Eraser eraser(next.parts_);
  for (const std::string& id : ids) {
    WK_RETURN_IF_ERROR(job.Poll());
    eraser.Erase(id);
  }
  std::vector<SeriesPtr> survivors;
  std::move(eraser).DissolveSparse(survivors);
  WK_RETURN_IF_ERROR(AddSegments(next.parts_, std::move(survivors), settings_, job));
  return next;
}

absl::StatusOr<Snapshot> Snapshot::WithComparison(const Comparison& comparison, Job& job) const {
  Snapshot next = *this;
  next.settings_.comparison = comparison;
  if (comparison.window == settings_.comparison.window) return next;
  return Snapshot(next.settings_).With(All(), job);
}

Snapshot Snapshot::WithChannelNames(const ChannelNames& names) const {
  Snapshot next = *this;
  next.settings_.NameChannels(names);
  return next;
}

Snapshot::Changes Snapshot::ChangesSince(const Snapshot& earlier) const {
  Changes changes{OnlyIn(earlier.parts_, parts_), OnlyIn(parts_, earlier.parts_)};
  // A series that a merge has moved is in both lists.
  absl::flat_hash_set<const Series*> gone;
  for (const SeriesPtr& series : changes.removed) gone.insert(series.get());
  std::erase_if(changes.added,
                [&](const SeriesPtr& series) { return gone.erase(series.get()) > 0; });
  std::erase_if(changes.removed,
                [&](const SeriesPtr& series) { return !gone.contains(series.get()); });
  return changes;
}

size_t Snapshot::MemoryBytes() const {
  size_t bytes = 0;
  for (const Part& part : parts_) bytes += part.segment->MemoryBytes();
  return bytes;
}

size_t Snapshot::MemoryBytesToAdd(const Series& series, int compared_length) {
  const int channels = series.values.channels;
  const size_t levels =
      static_cast<size_t>(compared_length) * channels + Pieces(compared_length, channels).count();
  return core::MemoryBytes(series) + sizeof(SeriesPtr) + 3 * levels * sizeof(Level) +
         (2 + series.tags.size()) * sizeof(int);
}

}  // namespace warpkin::core
