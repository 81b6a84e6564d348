#include "server/db/recordings.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/slices.h"
#include "core/series/validate.h"
#include "server/db/errors.h"

namespace warpkin::server::db {
namespace {

// The most memory that a pattern of `given_length` and its `k` matches can take.
size_t BytesToFind(const View& view, int64_t given_length, size_t k) {
  constexpr size_t kBytesPerMatch = 64;
  const size_t channels = std::max(1, view.settings().channels);
  const size_t length = std::clamp<int64_t>(given_length, 1, core::kMaxLength);
  const size_t values = std::min(length * channels, core::kMaxValues);
  const size_t matches = std::min<size_t>(k, view.points() / length);
  return values * sizeof(double) + matches * kBytesPerMatch;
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
  WK_RETURN_IF_ERROR(core::ValidateValues(values->view(), subject));
  return Pattern{{values->view(), values}, id, start};
}

absl::Status Find(const View& view, const PatternBatch& batch, const core::SearchOptions& options,
                  const core::TimeRange& times, Sink<const Matches&> take) {
  const Context& context = view.context();
  size_t most_bytes = 0;
  for (const int64_t length : batch.lengths) {
    most_bytes = std::max(most_bytes, BytesToFind(view, length, options.k));
  }
  return core::ForEachSlice(batch.lengths, context.ItemsAtOnce(most_bytes), [&](auto slice) {
    WK_ASSIGN_OR_RETURN(const auto scratch, context.Scratch(slice.size() * most_bytes));
    const size_t first = slice.data() - batch.lengths.data();
    std::vector<Pattern> patterns(slice.size());
    for (size_t i = 0; i < slice.size(); ++i) {
      WK_ASSIGN_OR_RETURN(patterns[i], batch.make(first + i));
    }
    WK_ASSIGN_OR_RETURN(const auto found, view.shard().Find(patterns, options, times));
    view.CountEach(found);
    for (const Matches& matches : found) WK_RETURN_IF_ERROR(take(matches));
    return absl::OkStatus();
  });
}

}  // namespace warpkin::server::db
