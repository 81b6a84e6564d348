#include "core/subsequence/matcher.h"

#include <algorithm>
#include <atomic>
#include <functional>
#include <optional>
#include <queue>
#include <random>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "core/subsequence/subsequence_scan.h"

namespace warpkin::core {
namespace {

// The running sums start afresh in each range. The ranges are shuffled: in order, a recording that
// drifts towards the pattern would keep the threshold loose until its end.
std::vector<KeyRange> CutIntoShortRanges(std::span<const KeyRange> candidates, Key width) {
  const Key size = std::max<Key>(2048, 2 * width);
  std::vector<KeyRange> ranges;
  for (const auto [first, end] : candidates) {
    for (Key from = first; from < end; from += size) {
      ranges.push_back({.first = from, .end = std::min(end, from + size)});
    }
  }
  std::ranges::shuffle(ranges, std::minstd_rand(ranges.size()));
  return ranges;
}

}  // namespace

// One thread's scan, and what it collects.
class Matcher::Scanner {
 public:
  explicit Scanner(Matcher& matcher)
      : recordings_(matcher.recordings_),
        collector_(recordings_, matcher.pattern_.length(), matcher.threshold_),
        scan_(matcher.options_, recordings_.settings().normalize, matcher.pattern_, collector_,
              stats_) {}

  absl::Status Scan(KeyRange range, Job& job) {
    if (collector_.size() > kMaxOverlapGroups) {
      return absl::ResourceExhaustedError(absl::StrCat(
          "more than ", kMaxOverlapGroups,
          " separate stretches are within reach; lower k or max_distance, or narrow the search"));
    }
    const Recording& recording = RecordingOf(recordings_, range.first);
    const auto count = static_cast<int>(range.end - range.first);
    return scan_.Scan(recording, StartOf(range.first), count, range.first, job);
  }

  absl::StatusOr<std::vector<ScoredKey>> TakeBests(Job& job) {
    WK_RETURN_IF_ERROR(scan_.Finish(job));
    return collector_.Take();
  }

  const SearchStats& stats() const { return stats_; }

 private:
  const RecordingSet& recordings_;
  SearchStats stats_;
  OverlapGroupCollector collector_;
  SubsequenceScan scan_;
};

Matcher::Matcher(const RecordingSet& recordings, ValuesView pattern,
                 std::span<const KeyRange> candidates, const SearchOptions& options)
    : recordings_(recordings),
      pattern_(pattern),
      width_(pattern.length()),
      candidates_(candidates),
      options_(options),
      threshold_(pattern.length(), options) {}

absl::StatusOr<std::vector<ScoredKey>> Matcher::ScanAll(size_t threads, SearchStats& stats,
                                                        Job& job) {
  const std::vector<KeyRange> ranges = CutIntoShortRanges(candidates_, width_);
  std::atomic<size_t> next = 0;
  struct Found {
    std::vector<ScoredKey> bests;
    SearchStats stats;
  };
  std::vector<Found> of_thread(std::min(threads, ranges.size()));
  WK_RETURN_IF_ERROR(job.ParallelFor(of_thread.size(), [&](size_t thread, Job& worker) {
    Scanner scanner(*this);
    for (size_t i = next.fetch_add(1); i < ranges.size(); i = next.fetch_add(1)) {
      WK_RETURN_IF_ERROR(scanner.Scan(ranges[i], worker));
    }
    WK_ASSIGN_OR_RETURN(of_thread[thread].bests, scanner.TakeBests(worker));
    of_thread[thread].stats = scanner.stats();
    return absl::OkStatus();
  }));
  std::vector<ScoredKey> all;
  for (const Found& found : of_thread) {
    all.insert(all.end(), found.bests.begin(), found.bests.end());
    stats += found.stats;
  }
  return all;
}

// The candidates in the overlap group of `key` that overlap no match so far. It may end before it
// starts.
KeyRange Matcher::StillFree(Key key) const {
  const KeyRange& around = *std::ranges::upper_bound(candidates_, key, {}, &KeyRange::end);
  const Key group = key / width_ * width_;
  KeyRange free{.first = std::max(group, around.first),
                .end = std::min(group + width_, around.end)};
  const auto later = taken_.lower_bound(group + width_);
  if (later != taken_.end()) free.end = std::min(free.end, *later - width_ + 1);
  if (later != taken_.begin()) {
    const Key earlier = *std::prev(later);
    free.first = std::max(free.first, earlier + width_);
  }
  return free;
}

absl::StatusOr<std::vector<Match>> Matcher::Run(size_t threads, SearchStats& stats, Job& job) && {
  WK_ASSIGN_OR_RETURN(std::vector<ScoredKey> bests, ScanAll(threads, stats, job));
  std::priority_queue queue(std::greater<>(), std::move(bests));
  std::optional<Scanner> scanner;
  std::vector<Match> matches;
  while (matches.size() < options_.k && !queue.empty()) {
    WK_RETURN_IF_ERROR(job.Poll());
    const auto [distance, key] = queue.top();
    queue.pop();
    const KeyRange free = StillFree(key);
    if (free.first <= key && key < free.end) {
      taken_.insert(key);
      matches.push_back({.recording = &RecordingOf(recordings_, key),
                         .start = StartOf(key),
                         .distance = distance});
    } else if (free.first < free.end) {
      if (!scanner) scanner.emplace(*this);
      WK_RETURN_IF_ERROR(scanner->Scan(free, job));
      WK_ASSIGN_OR_RETURN(bests, scanner->TakeBests(job));
      for (const ScoredKey best : bests) queue.push(best);
    }
  }
  // These candidates were counted when they were first met.
  if (scanner) stats.cells_computed += scanner->stats().cells_computed;
  return matches;
}

}  // namespace warpkin::core
