#include "core/subsequence/matcher.h"

#include <algorithm>
#include <atomic>
#include <functional>
#include <mutex>
#include <optional>
#include <queue>
#include <random>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "core/subsequence/subsequence_scan.h"

namespace warpkin::core {
namespace {

// The running sums start afresh in each piece. The pieces are shuffled: in order, a recording that
// drifts towards the pattern would keep the limit loose until its end.
std::vector<Starts> CutIntoPieces(std::span<const Starts> candidates, Key width) {
  const Key size = std::max<Key>(2048, 2 * width);
  std::vector<Starts> pieces;
  for (const auto [first, end] : candidates) {
    for (Key from = first; from < end; from += size) {
      pieces.push_back({from, std::min(end, from + size)});
    }
  }
  std::ranges::shuffle(pieces, std::minstd_rand(pieces.size()));
  return pieces;
}

}  // namespace

// One thread's scan, and what it collects.
class Matcher::Scanner {
 public:
  explicit Scanner(Matcher& matcher)
      : recordings_(matcher.recordings_),
        bests_(recordings_, matcher.pattern_.length(), matcher.anchors_),
        scan_(matcher.options_, recordings_.settings().normalize, matcher.pattern_, bests_,
              report_) {}

  absl::Status Scan(Starts starts, Job& job) {
    if (bests_.size() > kMostSlots) {
      return absl::ResourceExhaustedError(absl::StrCat(
          "more than ", kMostSlots,
          " separate stretches are within reach; lower k or max_distance, or narrow the search"));
    }
    return scan_.Scan(RecordingOf(recordings_, starts.first), StartOf(starts.first),
                      static_cast<int>(starts.end - starts.first), starts.first, job);
  }

  absl::StatusOr<std::vector<Rank>> TakeBests(Job& job) {
    WK_RETURN_IF_ERROR(scan_.Finish(job));
    return bests_.Take();
  }

  const SearchStats& report() const { return report_; }

 private:
  const RecordingSet& recordings_;
  SearchStats report_;
  SlotBests bests_;
  SubsequenceScan scan_;
};

Matcher::Matcher(const RecordingSet& recordings, ValuesView pattern,
                 std::span<const Starts> candidates, const SearchOptions& options)
    : recordings_(recordings),
      pattern_(pattern),
      width_(pattern.length()),
      candidates_(candidates),
      options_(options),
      anchors_(pattern.length(), options) {}

absl::StatusOr<std::vector<Rank>> Matcher::ScanAll(size_t threads, SearchStats& report, Job& job) {
  const std::vector<Starts> pieces = CutIntoPieces(candidates_, width_);
  std::atomic<size_t> next = 0;
  std::mutex mutex;
  std::vector<Rank> all;
  WK_RETURN_IF_ERROR(job.ParallelFor(std::min(threads, pieces.size()), [&](size_t, Job& worker) {
    Scanner scanner(*this);
    for (size_t i = next++; i < pieces.size(); i = next++) {
      WK_RETURN_IF_ERROR(scanner.Scan(pieces[i], worker));
    }
    WK_ASSIGN_OR_RETURN(const std::vector<Rank> bests, scanner.TakeBests(worker));
    const std::lock_guard lock(mutex);
    all.insert(all.end(), bests.begin(), bests.end());
    report += scanner.report();
    return absl::OkStatus();
  }));
  return all;
}

// The candidates in the slot of `key` that overlap no match so far. It may end before it starts.
Starts Matcher::StillFree(Key key) const {
  const Starts& around = *std::ranges::upper_bound(candidates_, key, {}, &Starts::end);
  const Key slot = key / width_ * width_;
  Starts free{std::max(slot, around.first), std::min(slot + width_, around.end)};
  auto match = taken_.lower_bound(slot + width_);
  if (match != taken_.end()) free.end = std::min(free.end, *match - width_ + 1);
  if (match != taken_.begin()) free.first = std::max(free.first, *--match + width_);
  return free;
}

absl::StatusOr<std::vector<Match>> Matcher::Run(size_t threads, SearchStats& report, Job& job) && {
  WK_ASSIGN_OR_RETURN(std::vector<Rank> bests, ScanAll(threads, report, job));
  std::priority_queue queue(std::greater<>(), std::move(bests));
  std::optional<Scanner> scanner;
  std::vector<Match> matches;
  while (matches.size() < options_.k && !queue.empty()) {
    WK_RETURN_IF_ERROR(job.Poll());
    const auto [distance, key] = queue.top();
    queue.pop();
    const Starts free = StillFree(key);
    if (free.first <= key && key < free.end) {
      taken_.insert(key);
      matches.push_back({&RecordingOf(recordings_, key), StartOf(key), distance});
    } else if (free.first < free.end) {
      if (!scanner) scanner.emplace(*this);
      WK_RETURN_IF_ERROR(scanner->Scan(free, job));
      WK_ASSIGN_OR_RETURN(bests, scanner->TakeBests(job));
      for (const Rank best : bests) queue.push(best);
    }
  }
  // These candidates were counted when they were first met.
  if (scanner) report.cells_computed += scanner->report().cells_computed;
  return matches;
}

}  // namespace warpkin::core
