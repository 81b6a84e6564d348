#include "core/subsequence/find.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "core/subsequence/matcher.h"

namespace warpkin::core {
namespace {

// Points of the set's recording at an index.
struct Range {
  size_t index;
  const Recording* recording;
  PositionRange points;
};

absl::StatusOr<std::vector<Range>> SelectRanges(const RecordingSet& set, const Filter& filter,
                                                const SearchRange& range, Job& job) {
  std::vector<Range> ranges;
  size_t index = 0;
  for (const RecordingPtr& recording : set.recordings()) {
    WK_RETURN_IF_ERROR(job.Poll());
    if (filter.Matches(recording->metadata())) {
      WK_ASSIGN_OR_RETURN(const PositionRange points, PointsWithin(*recording, range));
      ranges.push_back({.index = index, .recording = recording.get(), .points = points});
    }
    ++index;
  }
  return ranges;
}

// The subsequences that lie in the ranges and do not clash with the pattern's own points.
std::vector<KeyRange> Candidates(std::span<const Range> ranges, const Pattern& pattern,
                                 int64_t spacing) {
  std::vector<KeyRange> candidates;
  for (const Range& range : ranges) {
    const auto add = [&](int64_t start, int64_t end) {
      if (start >= end) return;
      candidates.push_back({.first = SubsequenceKey(range.index, *range.recording, start),
                            .end = SubsequenceKey(range.index, *range.recording, end)});
    };
    const int64_t start = range.points.start;
    const int64_t end = range.points.end - pattern.values.length() + 1;
    if (range.recording == pattern.source) {
      add(start, std::min(end, pattern.source_start - spacing + 1));
      add(std::max(start, pattern.source_start + spacing), end);
    } else {
      add(start, end);
    }
  }
  return candidates;
}

Note WhyNoCandidate(const RecordingSet& set, std::span<const Range> ranges,
                    const Pattern& pattern) {
  if (set.recordings().empty()) return {1, "the collection has no recordings"};
  if (ranges.empty()) return {2, "no recording matches the filter"};
  const std::string too_long = absl::StrCat("the query's ", pattern.values.length(),
                                            " points are more than any gap-free stretch searched");
  if (pattern.source == nullptr) return {3, too_long};
  return {4, too_long + ", besides those that clash with it"};
}

absl::Status FindOne(const RecordingSet& set, std::span<const Range> ranges, const Pattern& pattern,
                     const SearchOptions& options, const FindOptions& find_options, size_t threads,
                     Matches& result, Job& job) {
  const Stopwatch stopwatch;
  const int width = pattern.values.length();
  const Values prepared = Prepare(pattern.values, width, set.settings().normalize);
  const std::vector<KeyRange> candidates =
      Candidates(ranges, pattern, find_options.spacing.PointsFor(width));
  std::optional<SearchOptions> narrowed;
  if (pattern.max_distance < options.max_distance) {
    narrowed = {.comparison = options.comparison,
                .k = options.k,
                .max_distance = pattern.max_distance,
                .pruning = options.pruning};
  }
  Matcher matcher(set, prepared.view(), candidates, narrowed ? *narrowed : options, find_options);
  WK_RETURN_IF_ERROR(std::move(matcher).Run(threads, result, job));
  result.stats.cells_full = result.stats.candidates * width * width;
  if (result.stats.candidates == 0) result.note = WhyNoCandidate(set, ranges, pattern);
  result.seconds = stopwatch.Seconds();
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<Matches>> Find(const RecordingSet& recordings,
                                          std::span<const Pattern> patterns,
                                          const SearchOptions& options,
                                          const FindOptions& find_options, Job& job) {
  WK_RETURN_IF_ERROR(ValidateOptions(options));
  WK_RETURN_IF_ERROR(ValidateRange(find_options.range));
  for (const Pattern& pattern : patterns) {
    WK_RETURN_IF_ERROR(ValidateShape(recordings.settings(), pattern.values, "a query"));
  }
  WK_ASSIGN_OR_RETURN(const std::vector<Range> ranges,
                      SelectRanges(recordings, options.filter, find_options.range, job));
  std::vector<Matches> results(patterns.size());
  const size_t threads =
      std::max<size_t>(job.AvailableThreads() / std::max<size_t>(patterns.size(), 1), 1);
  WK_RETURN_IF_ERROR(job.ParallelFor(patterns.size(), [&](size_t i, Job& worker) {
    return FindOne(recordings, ranges, patterns[i], options, find_options, threads, results[i],
                   worker);
  }));
  return results;
}

}  // namespace warpkin::core
