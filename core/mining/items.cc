#include "core/mining/items.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"

namespace warpkin::core {
namespace {

constexpr int kValuesReadAtOnce = 1 << 16;

absl::Status NoItems(const RecordingSet& set, bool any_passed, int length, int64_t longest) {
  if (set.recordings().empty()) {
    return absl::FailedPreconditionError("the collection has no recordings");
  }
  if (!any_passed) return absl::FailedPreconditionError("no recording matches the filter");
  return absl::FailedPreconditionError(absl::StrCat(
      "a length of ", length, " is above every gap-free stretch searched; the longest ", "has ",
      longest, longest == 1 ? " point" : " points"));
}

}  // namespace

absl::StatusOr<Items> Items::Select(const RecordingSet& set, const Scope& scope, Job& job) {
  Items items(set, scope.length);
  size_t index = 0;
  int64_t longest = 0;
  int64_t total = 0;
  bool any_passed = false;
  for (auto it = set.recordings().begin(); it != set.recordings().end(); ++it, ++index) {
    WK_RETURN_IF_ERROR(job.Poll());
    const Recording& recording = **it;
    if (!scope.filter.Matches(recording.metadata())) continue;
    any_passed = true;
    WK_ASSIGN_OR_RETURN(const PositionRange points, PointsWithin(recording, scope.range));
    total += points.end - points.start;
    if (total > kMaxItemPoints) {
      return absl::ResourceExhaustedError(absl::StrCat(
          "more than ", kMaxItemPoints, " points to compare; narrow the range or the filter"));
    }
    const size_t before = items.runs_.size();
    const ItemRun all{.recording = &recording,
                      .start = points.start,
                      .first = SubsequenceKey(index, recording, points.start),
                      .count = static_cast<int>(points.end - points.start)};
    WK_RETURN_IF_ERROR(items.AddRuns(all, scope.flat, longest, job));
    if (items.runs_.size() == before) continue;
    items.spans_.push_back({.first = items.runs_[before].first, .end = items.runs_.back().end()});
  }
  if (longest < scope.length) return NoItems(set, any_passed, scope.length, longest);
  return items;
}

// Adds the items among some points, and raises `longest` to their longest gap-free stretch.
absl::Status Items::AddRuns(const ItemRun& points, Flat flat, int64_t& longest, Job& job) {
  const int slice = std::max(kValuesReadAtOnce / channels(), 1);
  std::vector<double> last(channels(), NAN);
  int gap_free = 0;  // The points up to the latest that have no gap, and that equal it.
  int equal = 0;
  for (int done = 0; done < points.count; done += slice) {
    const int count = std::min(slice, points.count - done);
    const Values values = points.recording->Read(points.start + done, count);
    for (int i = 0; i < count; ++i) {
      bool gap = false;
      bool same = true;
      for (size_t channel = 0; channel < last.size(); ++channel) {
        const double value = values.data[channel * count + i];
        gap = gap || std::isnan(value);
        same = std::exchange(last[channel], value) == value && same;
      }
      gap_free = gap ? 0 : gap_free + 1;
      equal = same ? equal + 1 : 1;
      longest = std::max<int64_t>(longest, gap_free);
      if (gap_free < length_ || (flat == Flat::kLeftOut && equal >= length_)) continue;
      const Key key = points.first + (done + i + 1 - length_);
      if (runs_.empty() || runs_.back().end() != key) runs_.push_back(points.Part(key, key));
      ++runs_.back().count;
      ++size_;
    }
    WK_RETURN_IF_ERROR(job.Poll());
  }
  return absl::OkStatus();
}

Items::Amount Items::Estimate(const RecordingSet& set, const Scope& scope) {
  Amount amount;
  for (const RecordingPtr& recording : set.recordings()) {
    if (!scope.filter.Matches(recording->metadata())) continue;
    const PositionRange points = PointsWithin(*recording, scope.range).value_or(PositionRange());
    const int64_t items = std::max<int64_t>(points.end - points.start - scope.length + 1, 0);
    amount.items += items;
    amount.runs += items > 0 ? items / std::max(scope.length, 1) + 1 : 0;
  }
  return amount;
}

std::vector<ItemRun> Items::Cut(int size) const {
  std::vector<ItemRun> parts;
  parts.reserve(size_ / size + runs_.size());
  for (const ItemRun& run : runs_) {
    for (Key from = run.first; from < run.end(); from += size) {
      parts.push_back(run.Part(from, std::min(from + size, run.end())));
    }
  }
  return parts;
}

Item Items::ItemAt(Key key) const {
  const ItemRun& run = runs_[RunFrom(runs_, key)];
  return {.recording = run.recording, .start = run.StartOf(key)};
}

Key Items::KeyOf(const Item& item) const {
  const auto before = [&](const ItemRun& run) {
    if (run.recording == item.recording) return run.start + run.count <= item.start;
    return IdLess(run.recording->metadata().id, item.metadata().id);
  };
  const ItemRun& run = *std::ranges::partition_point(runs_, before);
  return run.first + (item.start - run.start);
}

void Items::Prepare(Key key, std::span<double> out) const {
  PrepareItem(runs_[RunFrom(runs_, key)], key, normalize(), out);
}

std::vector<KeyRange> Items::ClearOf(std::span<const Key> others, Key spacing) const {
  std::vector<KeyRange> clear;
  for (auto [first, end] : spans_) {
    for (const Key other : others) {
      const KeyRange around = Around(other, spacing);
      if (around.end <= first || end <= around.first) continue;
      if (first < around.first) clear.push_back({.first = first, .end = around.first});
      first = around.end;
    }
    if (first < end) clear.push_back({.first = first, .end = end});
  }
  return clear;
}

absl::StatusOr<std::vector<ItemMatch>> Items::Match(ValuesView pattern,
                                                    std::span<const KeyRange> candidates,
                                                    const SearchOptions& options, Spacing spacing,
                                                    SearchStats& stats, Job& job) const {
  Matches found;
  Matcher matcher(*set_, pattern, candidates, options, {.spacing = spacing});
  WK_RETURN_IF_ERROR(std::move(matcher).Run(job.AvailableThreads(), found, job));
  stats += found.stats;
  std::vector<ItemMatch> matches;
  matches.reserve(found.matches.size());
  for (const auto& [recording, start, distance] : found.matches) {
    matches.push_back({.item = {.recording = recording, .start = start}, .distance = distance});
  }
  return matches;
}

size_t RunFrom(std::span<const ItemRun> runs, Key key) {
  return std::ranges::upper_bound(runs, key, {}, &ItemRun::end) - runs.begin();
}

void PrepareItem(const ItemRun& run, Key key, Normalize normalize, std::span<double> out) {
  const int channels = run.recording->channels();
  const size_t length = out.size() / channels;
  for (int channel = 0; channel < channels; ++channel) {
    run.recording->Read(channel, run.StartOf(key), out.subspan(channel * length, length));
  }
  Prepare({.data = out, .channels = channels}, static_cast<int>(length), normalize, out);
}

absl::StatusOr<std::vector<SeriesPtr>> SelectSeries(const Snapshot& snapshot, const Filter& filter,
                                                    Job& job) {
  return snapshot.List(filter, "", snapshot.size(), job);
}

void CountUnseenPairs(uint64_t pairs, uint64_t cells, SearchStats& stats) {
  const uint64_t seen = std::accumulate(stats.pruned.begin(), stats.pruned.end(), stats.completed);
  stats.candidates = std::max(pairs, seen);
  stats.PrunedAt(Stage::kBlock) += stats.candidates - seen;
  const uint64_t most = std::numeric_limits<uint64_t>::max() / std::max<uint64_t>(cells, 1);
  stats.cells_full = std::min(stats.candidates, most) * cells;
}

}  // namespace warpkin::core
