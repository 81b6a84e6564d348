#include "server/db/recordings.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/base/slices.h"
#include "core/series/validate.h"
#include "server/db/errors.h"

namespace warpkin::server::db {
namespace {

constexpr size_t kBytesPerMatch = 64;

int ClampedLength(int64_t given_length) {
  return static_cast<int>(std::clamp<int64_t>(given_length, 1, core::kMaxLength));
}

// The memory of a pattern and its `k` matches, if there is one in every `spacing` points.
size_t BytesToFind(const View& view, int length, int64_t spacing, size_t k) {
  const size_t channels = std::max(1, view.settings().channels);
  const size_t values = std::min(length * channels, core::kMaxValues);
  const size_t matches = std::min<size_t>(k, view.points() / spacing);
  return values * sizeof(double) + matches * kBytesPerMatch;
}

size_t BytesOf(std::span<const Matches> found) {
  size_t matches = 0;
  for (const Matches& each : found) matches += each.matches.size() + each.crowded_out.size();
  return matches * kBytesPerMatch;
}

}  // namespace

absl::Status ReadRecording(const View& view, const RecordingRange& range, size_t bytes_at_once,
                           absl::FunctionRef<absl::Status(const ItemInfo&, const Points&)> take) {
  WK_ASSIGN_OR_RETURN(const LocatedRange located, view.shard().Locate(range));
  const size_t point_bytes = (located.recording.channels + 1) * sizeof(double);
  const auto step = static_cast<int64_t>(bytes_at_once / point_bytes);
  int64_t start = located.start;
  do {
    const int count = static_cast<int>(std::min(step, located.end - start));
    WK_ASSIGN_OR_RETURN(const Points points, view.shard().Read(range.id, start, count));
    WK_RETURN_IF_ERROR(take(located.recording, points));
    start += count;
  } while (start < located.end);
  return absl::OkStatus();
}

absl::StatusOr<Pattern> StoredPattern(const View& view, std::string_view id, int64_t start,
                                      int64_t length, std::string_view subject) {
  WK_ASSIGN_OR_RETURN(const LocatedRange located, view.shard().Locate({id, start, length}));
  const ItemInfo& source = located.recording;
  if (located.end - start < length) return PastTheEnd(id, source.length, start);
  if (std::cmp_greater(length * source.channels, core::kMaxValues)) {
    return absl::InvalidArgumentError(absl::StrCat(
        std::string(subject), " has more than the limit of ", core::kMaxValues, " values"));
  }
  WK_ASSIGN_OR_RETURN(Points points, view.shard().Read(id, start, static_cast<int>(length)));
  const auto values = std::make_shared<const core::Values>(std::move(points.values));
  const auto gap = std::ranges::find_if(values->data, [](double one) { return std::isnan(one); });
  if (gap != values->data.end()) {
    return absl::InvalidArgumentError(
        absl::StrCat(std::string(subject), " holds a gap, at position ",
                     start + (gap - values->data.begin()) % length, " of recording ",
                     core::Quoted(id), "; choose a stretch without one"));
  }
  WK_RETURN_IF_ERROR(core::ValidateValues(values->view(), subject));
  return Pattern{{values->view(), values}, id, start};
}

absl::StatusOr<Pattern> TimedPattern(const View& view, const RecordingRange& range,
                                     std::string_view subject) {
  RecordingRange by_time = range;
  by_time.length = RecordingRange().length;
  WK_ASSIGN_OR_RETURN(const LocatedRange located, view.shard().Locate(by_time));
  if (located.start == located.end) {
    return absl::OutOfRangeError(absl::StrCat(std::string(subject), " is empty: recording ",
                                              core::Quoted(range.id),
                                              " has no point at those times"));
  }
  const bool starts_at_time = range.times && std::isfinite(range.times->from);
  const int64_t start = starts_at_time ? located.start : range.start;
  const int64_t length = range.length == by_time.length ? located.end - start : range.length;
  return StoredPattern(view, range.id, start, length, subject);
}

absl::Status Find(const View& view, const PatternBatch& batch, const core::SearchOptions& options,
                  const core::FindOptions& find_options,
                  absl::FunctionRef<absl::Status(const Pattern&, const Matches&)> take) {
  const Context& context = view.context();
  // Matches seldom overlap everywhere, so the memory for that is counted only once they do.
  size_t likely_bytes = 0;
  size_t most_bytes = 0;
  for (const int64_t given : batch.lengths) {
    const int length = ClampedLength(given);
    const int64_t spacing = std::min<int64_t>(find_options.spacing.PointsFor(length), length);
    likely_bytes = std::max(likely_bytes, BytesToFind(view, length, length, options.k));
    most_bytes = std::max(most_bytes, BytesToFind(view, length, spacing, options.k));
  }
  return core::ForEachSlice(batch.lengths, context.ItemsAtOnce(most_bytes), [&](auto slice) {
    const size_t reserved = slice.size() * likely_bytes;
    WK_ASSIGN_OR_RETURN(const auto scratch, context.Scratch(reserved));
    const size_t first = slice.data() - batch.lengths.data();
    std::vector<Pattern> patterns(slice.size());
    for (size_t i = 0; i < slice.size(); ++i) {
      WK_ASSIGN_OR_RETURN(patterns[i], batch.make(first + i));
    }
    WK_ASSIGN_OR_RETURN(const auto found, view.shard().Find(patterns, options, find_options));
    WK_ASSIGN_OR_RETURN(const auto more,
                        context.Scratch(std::max(BytesOf(found), reserved) - reserved));
    view.CountEach(found);
    for (size_t i = 0; i < found.size(); ++i) WK_RETURN_IF_ERROR(take(patterns[i], found[i]));
    return absl::OkStatus();
  });
}

absl::StatusOr<std::string> DefaultRecording(const View& view, const Pattern& pattern) {
  if (!pattern.source_id.empty()) return std::string(pattern.source_id);
  WK_ASSIGN_OR_RETURN(const std::vector<ItemInfo> first, view.shard().List({}, "", 2));
  if (first.size() == 1) return first[0].metadata->id;
  if (first.empty()) return absl::FailedPreconditionError("the collection has no recordings");
  return absl::InvalidArgumentError("the collection has several recordings; name one, such as " +
                                    core::Quoted(first[0].metadata->id));
}

absl::Status DistanceProfile(const View& view, std::string_view id, core::SearchRange range,
                             const Pattern& pattern, const core::Comparison& comparison,
                             Sink<const ProfilePart&> take) {
  constexpr int kStartsAtOnce = 32'768;
  WK_ASSIGN_OR_RETURN(const auto scratch,
                      view.context().Scratch(4 * sizeof(double) * kStartsAtOnce));
  Totals totals{.queries = 1};
  int64_t remaining = 0;
  do {
    WK_ASSIGN_OR_RETURN(
        const ProfilePart part,
        view.shard().DistanceProfile(id, range, kStartsAtOnce, pattern.values.view, comparison));
    WK_RETURN_IF_ERROR(take(part));
    totals.stats += part.stats;
    totals.seconds += part.seconds;
    range.from_position = part.start + std::ssize(part.distances);
    remaining = part.remaining;
  } while (remaining > 0);
  view.Count(totals);
  return absl::OkStatus();
}

}  // namespace warpkin::server::db
