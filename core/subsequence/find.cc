#include "core/subsequence/find.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "core/series/validate.h"
#include "core/subsequence/matcher.h"

namespace warpkin::core {
namespace {

// The points from `start` up to `end` of the set's recording at an index.
struct Range {
  size_t recording;
  int64_t start;
  int64_t end;
};

absl::StatusOr<std::vector<Range>> SelectRanges(const RecordingSet& set, const Filter& filter,
                                                const TimeRange& times) {
  if (!(times.from <= times.to)) {
    return absl::InvalidArgumentError("the time range ends before it starts");
  }
  const bool bounded = times.from != TimeRange().from || times.to != TimeRange().to;
  std::vector<Range> ranges;
  for (size_t i = 0; i < set.recordings().size(); ++i) {
    const Recording& recording = *set.recordings()[i];
    if (!filter.Matches(recording.metadata())) continue;
    if (!bounded) {
      ranges.push_back({.recording = i, .start = recording.first(), .end = recording.length()});
    } else if (recording.clock() != Clock::kNone) {
      WK_RETURN_IF_ERROR(ValidateClock(recording, times));
      const double just_after = std::nextafter(times.to, TimeRange().to);
      ranges.push_back({.recording = i,
                        .start = recording.FirstAtOrAfter(times.from),
                        .end = recording.FirstAtOrAfter(just_after)});
    } else {
      return absl::InvalidArgumentError(
          absl::StrCat("recording ", Quoted(recording.metadata().id),
                       " has no times, so a time range cannot apply"));
    }
  }
  return ranges;
}

// The subsequences that lie in the ranges and do not overlap the pattern's own points.
std::vector<KeyRange> Candidates(const RecordingSet& set, std::span<const Range> ranges,
                                 const Pattern& pattern) {
  const int64_t width = pattern.values.length();
  std::vector<KeyRange> candidates;
  const auto add = [&](size_t recording, int64_t start, int64_t end) {
    if (start + width > end) return;
    candidates.push_back({.first = SubsequenceKey(recording, start),
                          .end = SubsequenceKey(recording, end - width + 1)});
  };
  for (const auto [recording, start, end] : ranges) {
    if (set.recordings()[recording].get() == pattern.source) {
      add(recording, start, std::min(end, pattern.source_start));
      add(recording, std::max(start, pattern.source_start + width), end);
    } else {
      add(recording, start, end);
    }
  }
  return candidates;
}

std::string WhyNoCandidate(const RecordingSet& set, std::span<const Range> ranges, int width) {
  if (set.recordings().empty()) return "the collection has no recordings";
  if (ranges.empty()) return "no recording matches the filter";
  return absl::StrCat("the query's ", width, " points are more than any gap-free stretch searched");
}

absl::Status FindOne(const RecordingSet& set, std::span<const Range> ranges, const Pattern& pattern,
                     const SearchOptions& options, size_t threads, Matches& result, Job& job) {
  const Stopwatch stopwatch;
  const int width = pattern.values.length();
  const Values prepared = Prepare(pattern.values, width, set.settings().normalize);
  const std::vector<KeyRange> candidates = Candidates(set, ranges, pattern);
  Matcher matcher(set, prepared.view(), candidates, options);
  WK_ASSIGN_OR_RETURN(result.matches, std::move(matcher).Run(threads, result.stats, job));
  result.stats.cells_full = result.stats.candidates * width * width;
  if (result.stats.candidates == 0) result.note = WhyNoCandidate(set, ranges, width);
  result.seconds = stopwatch.Seconds();
  return absl::OkStatus();
}

}  // namespace

absl::Status ValidateClock(const Recording& recording, const TimeRange& times) {
  if (!times.dates || recording.clock() != Clock::kNumbers) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("the times of recording ", Quoted(recording.metadata().id),
                   " are numbers in an unknown unit, so a date cannot select among them; give the "
                   "range as numbers, or import it with a time unit"));
}

absl::StatusOr<std::vector<Matches>> Find(const RecordingSet& recordings,
                                          std::span<const Pattern> patterns,
                                          const SearchOptions& options, const TimeRange& times,
                                          Job& job) {
  WK_RETURN_IF_ERROR(ValidateOptions(options));
  for (const Pattern& pattern : patterns) {
    WK_RETURN_IF_ERROR(ValidateShape(recordings.settings(), pattern.values, "a query"));
  }
  WK_ASSIGN_OR_RETURN(const std::vector<Range> ranges,
                      SelectRanges(recordings, options.filter, times));
  std::vector<Matches> results(patterns.size());
  const size_t threads =
      std::max<size_t>(job.AvailableThreads() / std::max<size_t>(patterns.size(), 1), 1);
  WK_RETURN_IF_ERROR(job.ParallelFor(patterns.size(), [&](size_t i, Job& worker) {
    return FindOne(recordings, ranges, patterns[i], options, threads, results[i], worker);
  }));
  return results;
}

}  // namespace warpkin::core
