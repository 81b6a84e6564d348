#include "core/subsequence/matcher.h"

#include <algorithm>
#include <atomic>
#include <functional>
#include <iterator>
#include <queue>
#include <random>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "core/subsequence/subsequence_scan.h"

namespace warpkin::core {
namespace {

Key GroupSize(int width, const FindOptions& options) {
  const Key spacing = SpacingOfKeys(options.spacing, width);
  return options.lists_crowded_out ? std::min<Key>(spacing, OccurrenceRadius(width)) : spacing;
}

// Where groups are longer than `size`, no range lies in two. The ranges are shuffled: in order, a
// recording that drifts towards the pattern would keep the threshold loose until its end.
std::vector<KeyRange> CutIntoShortRanges(std::span<const KeyRange> candidates, Key size,
                                         Key group_size) {
  std::vector<KeyRange> ranges;
  for (const auto [first, end] : candidates) {
    for (Key from = first; from < end; from = ranges.back().end) {
      Key to = std::min(end, from + size);
      if (group_size > size) to = std::min(to, (from / group_size + 1) * group_size);
      ranges.push_back({.first = from, .end = to});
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
        long_groups_(matcher.group_size_ > ShortRangeSize(matcher.pattern_)),
        collector_(recordings_, matcher.group_size_, matcher.threshold_),
        scan_(matcher.options_, recordings_.settings().normalize, matcher.pattern_, collector_,
              stats_) {}

  // Takes a range from CutIntoShortRanges.
  absl::Status Scan(KeyRange range, Job& job) {
    if (collector_.size() > kMaxOverlapGroups) {
      return absl::ResourceExhaustedError(
          absl::StrCat("more than ", kMaxOverlapGroups,
                       " separate stretches are within reach; lower k or max_distance, or narrow "
                       "the search"));
    }
    if (long_groups_) {
      WK_RETURN_IF_ERROR(scan_.Finish(job));
      collector_.Focus(range.first);
    }
    const auto [recording, start] = SubsequenceAt(recordings_, range.first);
    const auto count = static_cast<int>(range.end - range.first);
    return scan_.Scan(recording, start, count, range.first, job);
  }

  absl::StatusOr<std::vector<ScoredKey>> TakeBests(Job& job) {
    WK_RETURN_IF_ERROR(scan_.Finish(job));
    return collector_.Take();
  }

  const SearchStats& stats() const { return stats_; }

 private:
  const RecordingSet& recordings_;
  const bool long_groups_;
  SearchStats stats_;
  OverlapGroupCollector collector_;
  SubsequenceScan scan_;
};

Matcher::Matcher(const RecordingSet& recordings, ValuesView pattern,
                 std::span<const KeyRange> candidates, const SearchOptions& options,
                 const FindOptions& find_options)
    : recordings_(recordings),
      pattern_(pattern),
      candidates_(candidates),
      options_(options),
      spacing_(SpacingOfKeys(find_options.spacing, pattern.length())),
      group_size_(GroupSize(pattern.length(), find_options)),
      threshold_(spacing_, options) {}

Matcher::~Matcher() = default;

absl::StatusOr<std::vector<ScoredKey>> Matcher::ScanAll(size_t threads, SearchStats& stats,
                                                        Job& job) {
  const std::vector<KeyRange> ranges =
      CutIntoShortRanges(candidates_, ShortRangeSize(pattern_), group_size_);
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

// The best of a part of one group, if any is within the threshold.
absl::StatusOr<std::vector<ScoredKey>> Matcher::ScanAgain(KeyRange range, Job& job) {
  if (range.first >= range.end) return std::vector<ScoredKey>();
  if (!rescanner_) rescanner_ = std::make_unique<Scanner>(*this);
  for (const KeyRange part :
       CutIntoShortRanges({&range, 1}, ShortRangeSize(pattern_), group_size_)) {
    WK_RETURN_IF_ERROR(rescanner_->Scan(part, job));
  }
  return rescanner_->TakeBests(job);
}

// The keys of a group that are in the same range of candidates as `beside`.
KeyRange Matcher::CandidatesOf(Key group, Key beside) const {
  const KeyRange& around = *std::ranges::upper_bound(candidates_, beside, {}, &KeyRange::end);
  return {.first = std::max(group * group_size_, around.first),
          .end = std::min((group + 1) * group_size_, around.end)};
}

// The candidates in the overlap group of `key` that clash with no match so far.
KeyRange Matcher::StillFree(Key key) const {
  KeyRange free = CandidatesOf(key / group_size_, key);
  const auto later = taken_.lower_bound(free.end);
  if (later != taken_.end()) free.end = std::min(free.end, *later - std::min(*later, spacing_ - 1));
  if (later != taken_.begin()) free.first = std::max(free.first, *std::prev(later) + spacing_);
  return free;
}

// Whether the best of a group also beats the candidates up to a group's length away. Only a
// neighbouring group whose best has had its turn can hold a better one.
absl::StatusOr<bool> Matcher::IsOccurrence(ScoredKey best, Job& job) {
  const Key group = best.key / group_size_;
  const Key lowest = best.key - std::min(best.key, group_size_);
  const Key highest = best.key + group_size_;
  std::vector<KeyRange> doubtful;
  for (const Key neighbor : {group - 1, group + 1}) {
    const auto better = better_bests_.find(neighbor);
    if (better == better_bests_.end()) continue;
    if (lowest <= better->second && better->second <= highest) return false;
    const auto [first, end] = CandidatesOf(neighbor, best.key);
    doubtful.push_back({.first = std::max(first, lowest), .end = std::min(end, highest + 1)});
  }
  for (const KeyRange range : doubtful) {
    WK_ASSIGN_OR_RETURN(const std::vector<ScoredKey> rivals, ScanAgain(range, job));
    if (!rivals.empty() && rivals.front() < best) return false;
  }
  return true;
}

Match Matcher::MatchOf(ScoredKey scored) const {
  const auto [recording, start] = SubsequenceAt(recordings_, scored.key);
  return {.recording = &recording, .start = start, .distance = scored.distance};
}

absl::Status Matcher::Run(size_t threads, Matches& result, Job& job) && {
  WK_ASSIGN_OR_RETURN(std::vector<ScoredKey> bests, ScanAll(threads, result.stats, job));
  std::priority_queue queue(std::greater<>(), std::move(bests));
  while (result.matches.size() < options_.k && !queue.empty()) {
    WK_RETURN_IF_ERROR(job.Poll());
    const ScoredKey next = queue.top();
    queue.pop();
    const bool may_be_occurrence =
        group_size_ < spacing_ && better_bests_.emplace(next.key / group_size_, next.key).second;
    const KeyRange free = StillFree(next.key);
    if (free.first <= next.key && next.key < free.end) {
      taken_.insert(next.key);
      result.matches.push_back(MatchOf(next));
      continue;
    }
    if (may_be_occurrence) {
      WK_ASSIGN_OR_RETURN(const bool occurrence, IsOccurrence(next, job));
      if (occurrence) result.crowded_out.push_back(MatchOf(next));
    }
    WK_ASSIGN_OR_RETURN(bests, ScanAgain(free, job));
    for (const ScoredKey best : bests) queue.push(best);
  }
  // These candidates were counted when they were first met.
  if (rescanner_) result.stats.cells_computed += rescanner_->stats().cells_computed;
  return absl::OkStatus();
}

}  // namespace warpkin::core
